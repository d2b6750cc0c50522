// The dialogs that make, change and remove a binding.

import { del, path, put } from "../../api.js";
import { confirm, dialog, el, field, notice, select, toggle } from "../../ui.js";
import { description } from "./description.js";
import { entityInput, nameField, sourceInput } from "./names.js";

export const waitSwitch = () => {
  const control = toggle(false);
  return [control, field("Accept a sensor that has not been seen yet", control)];
};

/** With both an `entity` and an `attribute`, only the source can be changed. */
export async function editBinding({ entity = "", attribute, source = "" } = {}) {
  const bindable = Object.entries((await description()).attributes).filter(([, { follows }]) => follows.length);
  const kinds = { pose: ["pose"], ...Object.fromEntries(bindable.map(([name, { follows }]) => [name, follows])) };
  const target = entityInput({ value: entity, required: true });
  const part = select(Object.keys(kinds), explain, { value: attribute ?? "pose" });
  const from = sourceInput(() => kinds[part.value], { value: source, required: true });
  const [fromField, [waits, waitField]] = [nameField("Source", from, " "), waitSwitch()];

  function explain() {
    fromField.querySelector("small").textContent = `It must give a ${kinds[part.value].join(" or a ")}.`;
  }

  function submit() {
    const body = { source: from.input.value.trim(), wait_for_sensor: waits.checked };
    return put(path`/bindings/${target.input.value.trim()}/${part.value}`, body);
  }

  explain();
  const what = !(entity && attribute) && el("div.columns", nameField("Entity", target), field("Attribute", part));
  const title = what ? "Add a binding" : `Bind the ${attribute} of ${entity}`;
  const isWorn = attribute === "pose" && /\.(head|wand)$/.test(entity);
  const advice =
    isWorn &&
    notice("For a spare sensor, use Change sensor on the Flow page, which keeps the prediction and the buttons.");
  return dialog(title, [advice, what, fromField, waitField], { accept: "Bind", submit });
}

export function removeBinding(entity, attribute, source) {
  const text = `It stops following ${source}, and keeps its last value.`;
  const submit = () => del(path`/bindings/${entity}/${attribute}`);
  return confirm(`Unbind the ${attribute} of ${entity}?`, text, "Unbind", { submit });
}
