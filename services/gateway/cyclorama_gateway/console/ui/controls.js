// Buttons and fields. What a handler throws is shown as a toast.

import { el } from "./elements.js";
import { icon } from "./icons.js";

let fieldCount = 0;

/**
 * `kind` is any of primary, danger, plain and small. With `hideLabel` only the icon shows.
 * While `action` is under way, the button is busy and ignores clicks. Other options are attributes.
 */
export function button(label, action, { kind, icon: iconName, hideLabel, ...attributes } = {}) {
  async function onclick(event) {
    if (made.ariaBusy) return;
    made.ariaBusy = "true";
    try {
      await action?.(event);
    } finally {
      made.ariaBusy = null;
    }
  }
  const named = hideLabel ? { "aria-label": label, title: label } : {};
  const properties = { type: "button", class: kind, onclick, ...named, ...attributes };
  const made = el(hideLabel ? "button.bare-icon" : "button", properties, iconName && icon(iconName), !hideLabel && label);
  return made;
}

/** A control with its label, and a hint under it. */
export function field(label, control, hint) {
  const id = (control.id ||= `field-${++fieldCount}`);
  const [name, note] = [el("label", { for: id }, label), hint && el("small", { id: `${id}-hint` }, hint)];
  if (note) control.setAttribute("aria-describedby", note.id);
  return control.type === "checkbox" ? el("div.field.inline", control, name, note) : el("div.field", name, control, note);
}

const pairs = (choices) => choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));

/** Choices are texts or `[value, text]` pairs. `offer(choices)` changes them, and keeps what is chosen. */
export function select(choices, onChange, attributes = {}) {
  const made = el("select", { onchange: () => onChange?.(made.value) });
  let offered;
  made.offer = (now) => {
    if (offered === (offered = JSON.stringify(now))) return;
    const chosen = made.value;
    made.replaceChildren(...pairs(now).map(([value, text]) => new Option(text, value, false, value === chosen)));
  };
  made.offer(choices);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "value") made.value = value;
    else made.setAttribute(name, value);
  }
  return made;
}

/** A switch, for use in a `field`. */
export const toggle = (checked, onChange, attributes = {}) =>
  el("input", { type: "checkbox", role: "switch", checked, onchange: (event) => onChange?.(event.target.checked), ...attributes });

/** A row of buttons of which one is down. `choose(value)` changes which, without calling `onChange`. */
export function segments(label, choices, chosen, onChange) {
  const buttons = new Map(pairs(choices).map(([value, text]) => [value, button(text, () => pick(value))]));
  const choose = (now) => buttons.forEach((made, value) => (made.ariaPressed = String(value === now)));
  async function pick(value) {
    await onChange(value);
    choose(value);
  }
  choose(chosen);
  return Object.assign(el("div.segments", { role: "group", "aria-label": label }, [...buttons.values()]), { choose });
}

/** Shows a value from the lab in a control, unless somebody is typing in it or dragging it. */
export function setValue(control, value) {
  if (control.type === "checkbox") control.checked = value;
  else if (!control.matches(control.type === "range" ? ":active" : ":focus")) control.value = value;
}

/** A form that calls `submit` on Enter, or on a button of the type submit. */
export function form(selector, submit, ...children) {
  async function onsubmit(event) {
    event.preventDefault();
    await submit(event.target);
  }
  return el(`form${selector}`, { onsubmit }, children);
}
