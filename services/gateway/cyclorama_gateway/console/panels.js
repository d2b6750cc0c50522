// The panels that the world declares.

import { newestOnly, path, post, watch } from "./api.js";
import { button, card, el, field, keyed, loadStyle, select, setValue, toggle } from "./ui.js";

const work = (name, value) => post(path`/controls/${name}`, { value });

function reading(value, unit) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (value?.position) return reading(value.position, "m");
  const number = (one) => String(Math.abs(one) < 1 ? Number(one.toPrecision(3)) : Number(one.toFixed(2)));
  const text = Array.isArray(value) ? value.map(number).join(", ") : typeof value === "number" ? number(value) : value;
  return typeof text === "string" ? `${text} ${unit}`.trim() : "–";
}

/** Each gives an element, and a function that shows a value in it. */
const KINDS = {
  value({ label, unit }) {
    const output = el("output", { "aria-label": label, "aria-live": "off" });
    return [el("div.reading", el("span.quiet", label), output), (value) => (output.value = reading(value, unit))];
  },
  button: ({ name, label }) => [button(label, () => work(name)), () => {}],
  switch({ name, label }) {
    const input = toggle(false, (checked) => work(name, checked));
    return [field(label, input), (value) => setValue(input, value)];
  },
  choice({ name, label, options }) {
    const input = select(options, (option) => work(name, option));
    return [field(label, input), (value) => (input.value = value)];
  },
  slider({ name, label, low, high, step, unit }) {
    const [output, send] = [el("output", { "aria-live": "off" }), newestOnly((value) => work(name, value))];
    const input = el("input", { type: "range", min: low, max: high, step: step ?? (high - low) / 100 });
    const say = (value) => (output.value = input.ariaValueText = reading(value, unit));
    input.oninput = () => (say(input.valueAsNumber), send(Math.min(high, input.valueAsNumber)));
    return [el("div.slider", field(label, input), output), (value) => (setValue(input, value), say(value))];
  },
};

function control(_, described) {
  const [[element, show], fault] = [KINDS[described.kind](described), el("small.bad")];
  function update(now) {
    show(now.value);
    fault.textContent = now.fault ?? "";
  }
  return Object.assign(el("div.control", { dataset: { kind: described.kind } }, element, fault), { update });
}

function panel(_, { label }) {
  const list = el("div.controls");
  const keyOf = ({ value, fault, ...declared }) => JSON.stringify(declared); // a changed declaration is made anew
  const update = ({ controls }) => keyed(list, controls.map((one) => [keyOf(one), one]), control);
  return Object.assign(card(label, list), { update });
}

/** `root` is hidden while the world has no panels. */
export async function mountPanels(root) {
  await loadStyle("panels.css");
  const grid = root.appendChild(el("div.grid.panels", { style: { "--cell": "20rem" } }));
  root.hidden = true;
  watch("/panels", (panels) => {
    keyed(grid, panels.map((one) => [JSON.stringify([one.name, one.label]), one]), panel);
    root.hidden = !panels.length;
  }, 0.2);
}
