// One attribute: its editor, who writes it, and why a change was refused.

import { patch, path } from "../../api.js";
import { badge, button, el, fill, words } from "../../ui.js";
import { about, schemaInput } from "../../ui/schema.js";
import { editBinding, removeBinding } from "../common/binding.js";
import { entityInput } from "../common/names.js";
import { gistOf, problemLine } from "../common/values.js";

const NAMES_AN_ENTITY = ["parent", "shows", "viewpoint"];
const WRITERS = {
  binding: (name) => `follows ${name}`,
  motor: (name) => `driven by its behaviour ${name}`,
  hand: (name) => `held by ${name}`,
  physics: () => "moved by physics",
};

function entityChooser(label) {
  const control = entityInput({ "aria-label": label, placeholder: "None" });
  return Object.assign(control, {
    read: () => control.input.value.trim() || undefined,
    show: (value) => (control.input.value = value ?? ""),
  });
}

/** A change is sent when it is finished. One that is refused stays in the editor, with the reason, until it is mended or discarded. */
export function attributeRow(entity, key, { schema, doc, default: usual }) {
  const label = words(key);
  const control = NAMES_AN_ENTITY.includes(key)
    ? entityChooser(label)
    : schemaInput({ ...schema, default: usual }, undefined, { label });
  const [problem, writing] = [problemLine(), el("div.row.writer")];
  const gist = el("summary.quiet");
  const folded = control.isTable && el("details", gist, control);
  const editor = el(
    "fieldset",
    { onchange: () => send(control.read), oninput: () => (isTyping = true), onfocusout, onkeydown },
    folded || control,
  );
  const reset = button(`Reset ${key}`, () => send(() => null).then((isDone) => isDone && restore()), {
    kind: "small plain",
    icon: "restart",
    hideLabel: true,
  });
  const discard = button("Discard", () => restore(), {
    kind: "small plain",
    "aria-label": `Discard the change to ${key}`,
  });
  const turnOn = button("Turn it on", () => send(control.read), {
    kind: "small plain",
    "aria-label": `Turn on ${key}`,
  });
  let [value, drawn, isTyping, sending] = [undefined, null, false, Promise.resolve()];

  function restore() {
    [drawn, isTyping] = [JSON.stringify(value), false];
    problem.say(null);
    control.show(value);
  }

  /** In turn, so that the last change is the one that stays. */
  function send(read) {
    sending = sending.then(() =>
      problem.attempt(async () => {
        const given = read() ?? null;
        isTyping = false;
        value = (await patch(path`/entities/${entity}`, { [key]: given }))[key];
      }),
    );
    return sending;
  }

  const isInUse = () =>
    isTyping || !problem.hidden || editor.querySelector(":is(input:not([type=checkbox]), textarea):focus");

  function refresh() {
    if (!isInUse() && drawn !== JSON.stringify(value)) restore();
  }

  function onfocusout() {
    sending.then(() => setTimeout(() => ((isTyping &&= editor.matches(":focus-within")), refresh())));
  }

  function onkeydown(event) {
    if (event.key === "Escape" && !event.defaultPrevented) restore();
  }

  function bindingButtons(now, source) {
    const attribute =
      now.bindings.position === now.bindings.rotation && ["position", "rotation"].includes(key) ? "pose" : key;
    return [
      button("Change", () => editBinding({ entity, attribute, source }), {
        kind: "small plain",
        "aria-label": `Change the binding of ${key}`,
      }),
      button("Unbind", () => removeBinding(entity, attribute, source), {
        kind: "small plain",
        "aria-label": `Unbind ${key}`,
      }),
    ];
  }

  function update(now, writer, isSet) {
    value = now[key];
    fill(gist, isSet ? gistOf(value) || "On" : "Off");
    editor.disabled = ["binding", "hand"].includes(writer?.by); // a motor may give way, and physics takes a jump
    reset.style.visibility = isSet && !editor.disabled ? "" : "hidden";
    fill(
      writing,
      writer && badge(WRITERS[writer.by](writer.name), "info"),
      writer?.by === "binding" && bindingButtons(now, writer.name),
      control.isTable && !isSet && turnOn,
    );
    refresh();
  }

  if (!control.matches(".suggesting")) control.ariaLabel = label;
  const name = el("div.name", el("span", label), el("small.quiet", about(doc)));
  function begin() {
    if (folded) folded.open = true;
    editor.querySelector("input, select, textarea").focus();
  }

  return Object.assign(
    el(
      "div.attribute",
      { dataset: { attribute: key } },
      name,
      el("div.editor", editor, writing, el("div.row.refusal", problem, discard)),
      reset,
    ),
    { update, begin },
  );
}
