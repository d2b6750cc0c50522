// One table of the site, such as its screens: the settings of one of them, or of all at once.

import { card, el, fill, keyed, select } from "../../ui.js";
import { labelled, schemaInput } from "../../ui/schema.js";
import { inWords, labelOf, partsOf, titleOf } from "./words.js";

const EVERY = "*";

/** Left blank, a setting is the site file's. */
function nameBlank(control, blank) {
  control.placeholder = blank;
  for (const option of control.options ?? []) fill(option, option.value ? inWords(option.value) : blank);
}

/** Its `update` takes the settings that it stands for. */
function row(last, [{ schema, about }], propose) {
  const control = schemaInput(schema, undefined, { label: labelOf(last) });
  const [made, note] = [labelled(labelOf(last), control, about), el("small.warn")];
  let [keys, shown, isTyping] = [[], null, false];

  function edited({ type }) {
    try {
      const value = control.read() ?? null;
      [shown, isTyping] = [null, type === "input"];
      propose(keys, value);
    } catch (error) {
      fill(note, error.message);
    }
    isTyping = false;
  }

  for (const type of ["input", "change"]) control.addEventListener(type, edited);

  function update(settings) {
    const values = new Set(settings.map(({ value }) => JSON.stringify(value)));
    const isMixed = values.size > 1;
    keys = settings.map(({ key }) => key);
    // Only when it differs, so as not to wipe out what is being typed.
    if (shown !== (shown = String([...keys, ...values])) && !isTyping) {
      control.show(isMixed ? undefined : settings[0].value);
    }
    nameBlank(control, isMixed ? "various" : settings[0].file_value == null ? inWords(null) : "the site file's");
    made.classList.toggle("drafted", settings.some(({ isDrafted }) => isDrafted));
    fill(note, isMixed && "They differ.");
  }

  made.append(note);
  return Object.assign(made, { update });
}

export function sectionCard(section, propose) {
  const [rows, which, only] = [el("div.rows"), select([], draw, { "aria-label": `Which of the ${section}` }), el("span.quiet")];
  let settings = [];

  function draw() {
    const chosen = settings.filter(({ key }) => which.hidden || [EVERY, partsOf(key).thing].includes(which.value));
    keyed(rows, Map.groupBy(chosen, ({ key }) => partsOf(key).last), (last, some) => row(last, some, propose));
  }

  function update(now) {
    settings = now;
    const things = [...new Set(settings.map(({ key }) => partsOf(key).thing))];
    which.hidden = things.length < 2;
    which.offer(which.hidden ? [] : [...things, [EVERY, `All ${things.length}`]]);
    fill(only, which.hidden && things[0]);
    draw();
  }

  return Object.assign(card({ title: titleOf(section), actions: [only, which] }, rows), { update });
}
