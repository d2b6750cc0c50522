// The dialogs that make, change and remove processors and datasets.

import { del, get, patch, path, put } from "../../api.js";
import { button, confirm, dialog, el, field, select, words } from "../../ui.js";
import { about, labelled, schemaInput } from "../../ui/schema.js";
import { waitSwitch } from "../common/binding.js";
import { description } from "../common/description.js";
import { nameField, sourceInput } from "../common/names.js";
import { problemLine } from "../common/values.js";

const VECTOR = { type: "array", items: { type: "number" }, minItems: 3, maxItems: 3 };
const ROTATION = { anyOf: [{ ...VECTOR, minItems: 4, maxItems: 4 }, { properties: { yaw: {} } }] };
const DATA = {
  number: [{ type: "number" }, 0],
  flag: [{ type: "boolean" }, false],
  text: [{ type: "string" }, ""],
  vector: [VECTOR, [0, 0, 0]],
  rotation: [ROTATION, [0, 0, 0, 1]],
  pose: [{ properties: { position: VECTOR, rotation: ROTATION } }, { position: [0, 0, 0] }],
};

const nameInput = (attributes) => el("input", { autocomplete: "off", autocapitalize: "off", ...attributes });

/** A type that declares no inputs, such as `expression`, takes any that are named. */
function inputFields(ports, wires) {
  const [element, controls, naming] = [
    el("div.schema-table"),
    new Map(),
    nameInput({ "aria-label": "Name of a new input", placeholder: "Name of a new input" }),
  ];

  function add(name) {
    const { kind, required } = ports[name] ?? {};
    controls.set(
      name,
      sourceInput(() => (kind ? [kind] : []), { value: wires[name]?.source ?? "", required }),
    );
    element.append(
      nameField(
        kind ? words(name) : name,
        controls.get(name),
        kind ? `A ${kind}${required ? "" : ", if any"}` : "Leave it empty to remove it",
      ),
    );
  }

  function addNamed() {
    const name = naming.value.trim();
    if (name && !controls.has(name)) add(name);
    naming.value = "";
    controls.get(name)?.input.focus();
  }

  new Set([...Object.keys(ports), ...Object.keys(wires)]).forEach(add);
  const isOpen = Object.keys(ports).length === 0 || Object.keys(wires).some((name) => !(name in ports));
  const read = () =>
    Object.fromEntries(
      [...controls].map(([name, { input }]) => [name, input.value.trim()]).filter(([, source]) => source),
    );
  return {
    elements: [el("h3", "Inputs"), element, isOpen ? el("div.row", naming, button("Add input", addNamed)) : ""],
    read,
  };
}

/** With no name, it adds one. */
export async function editProcessor(wiring, name) {
  const [{ processors: types }, before] = [await description(), wiring.processors[name]];
  const naming = nameInput({ value: name ?? "", required: true });
  const type = select([["", "Choose…"], ...Object.keys(types)], offer, { value: before?.type ?? "", required: "" });
  const [details, [waits, waitField]] = [el("div.stack"), waitSwitch()];
  let [inputs, settings] = [null, null];

  function offer() {
    const [chosen, kept] = [types[type.value], type.value === before?.type ? before : { inputs: {}, settings: {} }];
    if (!chosen) return details.replaceChildren();
    [inputs, settings] = [
      inputFields(chosen.inputs, kept.inputs),
      schemaInput(chosen.settings, kept.settings, { label: "Settings" }),
    ];
    details.replaceChildren(
      el("p.quiet", about(chosen.doc)),
      ...inputs.elements,
      settings.hasChildNodes() ? el("h3", "Settings") : "",
      settings,
      waitField,
    );
  }

  function submit() {
    if (!name && Object.hasOwn(wiring.processors, naming.value))
      throw new Error(`there is a processor called ${naming.value} already`);
    return put(path`/processors/${naming.value}`, {
      type: type.value,
      inputs: inputs.read(),
      settings: settings.read(),
      wait_for_sensor: waits.checked,
    });
  }

  offer();
  const content = [
    before?.fault && el("p.bad", before.fault),
    el("div.columns", !name && field("Name", naming), field("Type", type)),
    details,
  ];
  await dialog(name ? `Change ${name}` : "Add a processor", content, { accept: name ? "Save" : "Add", submit });
}

export function removeProcessor(name) {
  const submit = () => del(path`/processors/${name}`);
  return confirm(`Remove ${name}?`, "Its settings are lost. Whatever follows it must be rewired first.", "Remove", { submit });
}

/** Only the values that were changed are sent, since a script may be setting the others. */
export async function editDataset(name) {
  const [values, wiring] = name ? await Promise.all([get(path`/datasets/${name}`), get("/flow")]) : [{}, null];
  const [naming, list, changed, problem] = [
    nameInput({ value: name ?? "", required: true }),
    el("div.stack"),
    new Map(),
    problemLine(),
  ];
  const [newKey, newKind] = [nameInput(), select(Object.keys(DATA))];

  function add(key, kind, value) {
    const [schema, blank] = DATA[kind];
    const given = kind === "pose" && value ? { position: value.slice(0, 3), rotation: value.slice(3) } : value;
    const control = schemaInput(schema, given ?? blank, { label: key });
    const touch = () => changed.set(key, () => control.read() ?? blank);
    control.addEventListener("input", touch);
    if (value === undefined) touch();
    list.append(labelled(key, control));
  }

  function addNew() {
    const key = newKey.value.trim();
    if (key && !Object.hasOwn(values, key) && !changed.has(key)) add(key, newKind.value);
    newKey.value = "";
  }

  function submit() {
    addNew();
    return patch(path`/datasets/${naming.value}`, Object.fromEntries([...changed].map(([key, read]) => [key, read()])));
  }

  const remove = async () =>
    (await problem.attempt(() => del(path`/datasets/${name}`))) && list.closest("dialog").close();
  for (const [key, value] of Object.entries(values)) add(key, wiring.datasets[name][key], value);
  const adding = el(
    "div.row.ends",
    field("New value's name", newKey),
    field("Kind", newKind),
    button("Add value", addNew),
  );
  const content = [
    !name && field("Name", naming),
    list,
    adding,
    name && el("div", button("Remove the dataset", remove, { kind: "danger small" })),
    problem,
  ];
  await dialog(name ? `Change ${name}` : "Add a dataset", content, { accept: name ? "Save" : "Add", submit });
}
