// An entity's behaviours.

import { del, path, permitted, post, put } from "../../api.js";
import { badge, button, card, confirm, dialog, el, field, form, select, table, toast } from "../../ui.js";
import { about, schemaInput } from "../../ui/schema.js";
import { description } from "../common/description.js";
import { gistOf, problemLine } from "../common/values.js";

/** With no label, it attaches a new one. */
async function editBehaviour(entity, attached, label) {
  const [{ behaviours: types }, before] = [await description(), attached[label]];
  const type = select([["", "Choose…"], ...permitted("behaviours", Object.keys(types))], offer, { value: before?.type ?? "", required: "" });
  const [naming, on, details] = [
    el("input", { value: label ?? "" }),
    el("input", { value: before?.on ?? "", placeholder: "At once" }),
    el("div.stack"),
  ];
  let settings;

  function offer() {
    const chosen = types[(naming.placeholder = type.value)];
    settings =
      chosen && schemaInput(chosen.settings, type.value === before?.type ? before.settings : {}, { label: "Settings" });
    details.replaceChildren(
      ...(chosen
        ? [el("p.quiet", about(chosen.doc)), settings, field("Starts on", on, "A signal, such as press, or a cue")]
        : []),
    );
  }

  function submit() {
    const name = naming.value.trim() || type.value;
    if (!label && Object.hasOwn(attached, name))
      throw new Error(`${entity} has a behaviour called ${name} already; give this one another name`);
    return put(path`/entities/${entity}/behaviours/${name}`, {
      type: type.value,
      settings: settings.read(),
      on: on.value.trim() || null,
    });
  }

  offer();
  const content = [el("div.columns", field("Type", type), !label && field("Name", naming)), details];
  await dialog(label ? `Change ${label}` : `Add a behaviour to ${entity}`, content, {
    accept: label ? "Save" : "Add",
    submit,
  });
}

export function behavioursCard(entity) {
  const [problem, signal] = [
    problemLine(),
    el("input", {
      placeholder: "A signal, such as press",
      "aria-label": "Signal",
      required: true,
      autocapitalize: "off",
    }),
  ];
  let attached = {};

  const detach = (label) =>
    confirm(`Remove ${label}?`, `${entity} stays as the behaviour left it.`, "Remove", {
      submit: () => del(path`/entities/${entity}/behaviours/${label}`),
    });

  const send = () =>
    problem.attempt(async () => {
      await post(path`/entities/${entity}/signals/${signal.value.trim()}`);
      toast(`Sent ${signal.value.trim()} to ${entity}.`);
    });

  const rows = table(
    [
      { title: "Name", cell: ({ type }, label) => [label, type !== label && el("span.quiet", ` ${type}`)] },
      { title: "Settings", cell: ({ settings }) => el("span.quiet.small", gistOf(settings)) },
      {
        title: "State",
        cell: ({ started, on }) =>
          started != null ? badge("running") : el("span.quiet", on ? `waits for ${on}` : "attached"),
      },
      {
        title: "Actions",
        class: "actions",
        cell: (_, label) => [
          button(`Change ${label}`, () => editBehaviour(entity, attached, label), {
            kind: "small plain",
            icon: "edit",
            hideLabel: true,
          }),
          button(`Remove ${label}`, () => detach(label), { kind: "small plain", icon: "remove", hideLabel: true }),
        ],
      },
    ],
    "It has none.",
  );

  const add = button("Add", () => editBehaviour(entity, attached), {
    kind: "small",
    icon: "add",
    "aria-label": "Add a behaviour",
  });
  const made = card(
    { title: "Behaviours", actions: [add] },
    rows,
    form(".row", send, signal, el("button", "Send")),
    problem,
  );
  return Object.assign(made, { update: (now) => rows.update((attached = now)) });
}
