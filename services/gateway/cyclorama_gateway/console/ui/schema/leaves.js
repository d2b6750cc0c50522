// A control for each kind of single value. Each is {element, draw(value), parse()}; a blank one is undefined.

import { select, toggle } from "../controls.js";
import { el } from "../elements.js";
import { degreesOf } from "../angles.js";

const AXES = ["x", "y", "z"];
const rounded = (number, digits = 4) =>
  Number(Number.isInteger(number) || Math.abs(number) >= 1e-3 ? number.toFixed(digits) : number.toPrecision(3));
const asText = (value) => (value == null ? "" : typeof value === "string" ? value : JSON.stringify(value));
const isNumber = (schema) => schema?.type === "number" || schema?.type === "integer";
const isScalar = (schema) => isNumber(schema) || ["string", "boolean"].includes(schema?.type);

/** How many numbers it is, if it is a few. */
function numberCount(schema) {
  const isFixed = schema.type === "array" && schema.minItems === schema.maxItems && schema.maxItems <= 4;
  return isFixed && (schema.prefixItems ?? [schema.items]).every(isNumber) ? schema.maxItems : 0;
}

function numberOf(input) {
  if (input.validity.badInput) throw new Error("that is not a number");
  return input.value === "" ? undefined : input.valueAsNumber;
}

const numberInput = (attributes) => el("input", { type: "number", step: "any", ...attributes });

function number(schema, { required }) {
  const [min, max] = [schema.minimum ?? schema.ge, schema.maximum ?? schema.le];
  const element = numberInput({ min, max, required, placeholder: schema.default });
  return {
    element,
    draw: (value) => (element.value = value === undefined ? "" : rounded(value)),
    parse: () => numberOf(element),
  };
}

/** `split` makes numbers of a value, and `join` the value of them. */
function numbers(schema, { label }, names, { split = (value) => value, join = (parts) => parts, digits = 4 } = {}) {
  const parts = (value) => (value == null ? [] : split(value).map((part) => Number(part.toFixed(digits))));
  const usual = parts(schema.default);
  const inputs = names.map((name, index) =>
    numberInput({ "aria-label": `${label} ${name}`, placeholder: usual[index] }),
  );
  const cells = inputs.map((input, index) => el("label", el("span", { "aria-hidden": true }, names[index]), input));
  let drawn;

  function parse() {
    // A part that has been left alone keeps all its digits.
    const given = inputs
      .map(numberOf)
      .map((part, index) => (part === parts(drawn)[index] && drawn != null ? split(drawn)[index] : part));
    return given.some((part) => part !== undefined)
      ? join(given.map((part, index) => part ?? usual[index] ?? 0))
      : undefined;
  }

  function draw(value) {
    drawn = value;
    inputs.forEach((input, index) => (input.value = parts(value)[index] ?? ""));
  }

  return {
    element: Object.assign(el("div.schema-numbers", { role: "group" }, cells), { isWide: names.length > 2 }),
    draw,
    parse,
  };
}

const ROTATION = { split: degreesOf, join: ([yaw, pitch, roll]) => ({ yaw, pitch, roll }), digits: 2 };
const SIZE = {
  split: (size) => (Array.isArray(size) ? size : [size, size, size]),
  join: (sides) => (new Set(sides).size === 1 ? sides[0] : sides),
};

function choice(schema, { required }, values) {
  const blank = schema.default == null ? "–" : `${schema.default} (default)`;
  const element = select([["", blank], ...values.map(String)]);
  element.required = Boolean(required);
  return {
    element,
    draw: (value) => (element.value = asText(value)),
    parse: () => values.find((one) => String(one) === element.value),
  };
}

function flag(schema) {
  const element = toggle(false);
  return {
    element,
    draw: (value) => (element.checked = Boolean(value ?? schema.default)),
    parse: () => element.checked,
  };
}

function text(schema, { required }, { write = asText, read = (typed) => typed, tag = "input" } = {}) {
  const placeholder = schema.default == null ? schema.examples?.[0] : write(schema.default);
  const element = el(tag, { required, placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const draw = (value) => (element.value = value === undefined ? "" : write(value));
  return { element, draw, parse: () => (element.value.trim() ? read(element.value) : undefined) };
}

/** A number, a flag or three numbers if it reads as one, and otherwise the text. */
function loosely(typed) {
  const parts = typed
    .replaceAll(/[[\]]/g, "")
    .split(",")
    .map((part) => (part.trim() ? Number(part) : NaN));
  if (parts.every(Number.isFinite)) return parts.length === 1 ? parts[0] : parts;
  return ["true", "false"].includes(typed.trim()) ? typed.trim() === "true" : typed.trim();
}

const LOOSE = {
  read: loosely,
  write: (value) => (Array.isArray(value) ? value.map((part) => rounded(part)).join(", ") : asText(value)),
};

function list({ items }) {
  const read = (typed) => typed.split(",").map((part) => (isNumber(items) ? loosely(part) : part.trim()));
  return { read, write: (values) => values.join(", ") };
}

function json(typed) {
  try {
    return JSON.parse(typed);
  } catch (error) {
    throw new Error(`it must be JSON (${error.message})`);
  }
}

function colour(schema, options) {
  const [typed, canvas] = [text(schema, options, LOOSE), new OffscreenCanvas(1, 1).getContext("2d")];
  const picker = el("input", {
    type: "color",
    "aria-label": `Pick ${options.label}`,
    oninput: () => typed.draw(picker.value),
  });
  typed.element.ariaLabel = options.label;

  function draw(value) {
    const shown = value ?? schema.default ?? "black";
    canvas.fillStyle = Array.isArray(shown) ? `rgb(${shown.map((part) => Math.round(255 * part))})` : shown;
    picker.value = canvas.fillStyle; // which reads back as #rrggbb
    typed.draw(value);
  }

  return { element: el("div.schema-colour", { role: "group" }, picker, typed.element), draw, parse: typed.parse };
}

export function leafFor(schema, options) {
  const kinds = schema.anyOf ?? [schema];
  const [first, second] = kinds;
  if (options.offers) return choice(schema, options, options.offers);
  if (kinds.every((kind) => kind.enum || "const" in kind))
    return choice(
      schema,
      options,
      kinds.flatMap((kind) => kind.enum ?? [kind.const]),
    );
  if (second?.properties?.yaw) return numbers(schema, options, ["yaw", "pitch", "roll"], ROTATION);
  if (second && numberCount(second) === 3 && isNumber(first)) return numbers(schema, options, AXES, SIZE);
  if (second && numberCount(second) === 3 && first.type === "string") return colour(schema, options);
  if (first.type === "boolean" && second?.properties) return flag(schema);
  if (second && kinds.every((kind) => isScalar(kind) || numberCount(kind))) return text(schema, options, LOOSE);
  if (schema.type === "boolean") return schema.default === null ? choice(schema, options, [true, false]) : flag(schema);
  if (isNumber(schema)) return number(schema, options);
  if (schema.type === "string") return text(schema, options, { tag: schema.maxLength > 1000 ? "textarea" : "input" });
  if (numberCount(schema))
    return numbers(schema, options, numberCount(schema) === 3 ? AXES : ["1", "2", "3", "4"].slice(0, schema.maxItems));
  if (schema.type === "array" && isScalar(schema.items)) return text(schema, options, list(schema));
  const leaf = text(schema, options, { read: json, write: JSON.stringify, tag: "textarea" });
  Object.assign(leaf.element, { isWide: true, className: "mono", placeholder: leaf.element.placeholder || "JSON" });
  return leaf;
}
