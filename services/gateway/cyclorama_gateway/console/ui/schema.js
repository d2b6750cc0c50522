// Controls made from JSON schemas. The lab checks the values; these only have to offer and read them.

import { field } from "./controls.js";
import { el, loadStyle } from "./elements.js";
import { words } from "./format.js";
import { leafFor } from "./schema/leaves.js";

loadStyle("style/schema.css");

/** Without references and without null. What could be several things has them as `anyOf`. */
function plain(schema, definitions) {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...plain(definitions[$ref.split("/").at(-1)], definitions), ...own };
  if (!anyOf) return own;
  const kinds = anyOf.filter(({ type }) => type !== "null").map((each) => plain(each, definitions));
  const flat = kinds.flatMap((each) => each.anyOf ?? [each]);
  return flat.length === 1 ? { ...flat[0], ...own } : { ...own, anyOf: flat };
}

/** A schema's or a command's description, without its markup. */
export const about = (text) => text?.split("\n\n")[0].replaceAll("`", "").replaceAll("\n", " ");

/** A `field` whose control may be a group of inputs, which a label element cannot name. */
export function labelled(label, control, hint) {
  const made = field(label, control, about(hint));
  if (control.role === "group") control.ariaLabel = label;
  return made;
}

function tableInput(schema, definitions, { label, nested, suggest }) {
  let shown;
  const parts = Object.entries(schema.properties).map(([key, given]) => {
    const own = plain(given, definitions);
    const required = !nested && schema.required?.includes(key); // a table within may be left out whole
    const control = inputFor(own, definitions, { label: words(key), nested: true, required, offers: suggest?.[key] });
    const view = control.isTable
      ? el("details.wide", el("summary", words(key)), control)
      : labelled(words(key), control, own.description);
    view.classList.toggle("wide", control.isTable || control.isWide === true);
    return { key, control, view };
  });

  function read() {
    const values = { ...shown, ...Object.fromEntries(parts.map(({ key, control }) => [key, control.read()])) };
    const given = Object.entries(values).filter(([, value]) => value !== undefined);
    return given.length || shown || !nested ? Object.fromEntries(given) : undefined;
  }

  function show(value) {
    shown = value?.constructor === Object ? value : undefined;
    for (const { key, control } of parts) control.show(shown?.[key]);
  }

  const group = el(
    "div.schema-table",
    { role: "group", "aria-label": label },
    parts.map(({ view }) => view),
  );
  return Object.assign(group, { read, show, isTable: true });
}

function inputFor(schema, definitions, options) {
  if (schema.properties) return tableInput(schema, definitions, options);
  const { element, parse, draw } = leafFor(schema, options);
  let [shown, isEdited] = [undefined, false];
  for (const type of ["input", "change"]) element.addEventListener(type, () => (isEdited = true));

  function read() {
    try {
      return isEdited ? parse() : shown; // so what is rounded for show goes back as it came
    } catch (error) {
      throw new Error(`${options.label}: ${error.message}`);
    }
  }

  function show(value) {
    [shown, isEdited] = [value ?? undefined, false];
    draw(shown);
  }

  return Object.assign(element, { read, show });
}

/**
 * `read()` gives its value, or undefined for the default, and throws if it cannot be read. `show(value)` sets it.
 * It fires `change`. `suggest` has texts to offer, by the key of a table.
 */
export function schemaInput(schema, value, { label, suggest } = {}) {
  const definitions = schema.$defs ?? {};
  const made = inputFor(plain(schema, definitions), definitions, { label, suggest });
  made.show(value);
  return made;
}
