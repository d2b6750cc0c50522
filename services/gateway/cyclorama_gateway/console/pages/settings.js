// The site's settings that can be changed while it runs. Changes are gathered, and applied together.

import { patch, watch } from "../api.js";
import { button, card, count, el, fill, keyed, notice, sentence, table, toast } from "../ui.js";
import { sectionCard } from "./settings/section.js";
import { inWords, nameOf, restartsInWords, sectionsOf } from "./settings/words.js";

export const styled = true;

export function mount(root) {
  /** The new value of each key, where null is the site file's. */
  const draft = new Map();
  let settings = new Map();
  const [sections, summary, problem] = [el("div.sections"), el("span.grow"), el("div", { role: "alert" })];
  const changes = table([
    { title: "Setting", cell: (_, key) => nameOf(key) },
    { title: "Now", cell: ({ value }) => inWords(value) },
    { title: "In the site file", cell: (setting) => inWords(setting.file_value) },
    {
      title: "Actions",
      class: "actions",
      cell: (_, key) => button("Put back", () => propose([key], null), { kind: "small", "aria-label": `Put back ${nameOf(key)}` }),
    },
  ]);
  const changed = Object.assign(card("Changed from the site file", changes), { hidden: true });
  const actions = el("div.row", summary, button("Discard", discard), button("Apply", apply, { kind: "primary" }));
  const bar = el("section.card.applying", { "aria-label": "Changes to apply", hidden: true }, problem, actions);
  const about = "These take the place of the site file's values on every machine, and are kept when the lab restarts.";
  root.append(el("p.quiet", about), changed, sections, bar);

  function propose(keys, value) {
    for (const key of keys) {
      const setting = settings.get(key);
      if (JSON.stringify(value ?? setting.file_value) === JSON.stringify(setting.value)) draft.delete(key);
      else draft.set(key, value);
    }
    fill(problem);
    draw();
  }

  function discard() {
    draft.clear();
    draw();
  }

  async function apply() {
    const sent = new Map(draft);
    try {
      await patch("/settings", Object.fromEntries(sent));
    } catch (error) {
      fill(problem, notice(sentence(error.message.replace(/^[\w.-]+(?=: )/, (key) => (settings.has(key) ? nameOf(key) : key))), "bad"));
      return;
    }
    toast(`Applied ${count(sent.size, "change")}.`);
    for (const [key, value] of sent) {
      settings.get(key).value = value ?? settings.get(key).file_value;
      if (draft.get(key) === value) draft.delete(key);
    }
    draw();
    watching.refresh();
  }

  function draw() {
    const all = [...settings.values()];
    const drafted = (setting) => ({ ...setting, isDrafted: true, value: draft.get(setting.key) ?? setting.file_value });
    keyed(sections, sectionsOf(all.map((one) => (draft.has(one.key) ? drafted(one) : one))), (name) => sectionCard(name, propose));
    changes.update(all.filter((one) => one.changed).map((one) => [one.key, one]));
    changed.hidden = !all.some((one) => one.changed);
    bar.hidden = !draft.size;
    fill(summary, el("strong", count(draft.size, "change")), el("span.quiet", ` ${restartsInWords(all.filter(({ key }) => draft.has(key)))}`));
  }

  const watching = watch("/settings", (reply) => {
    settings = new Map(reply.settings.map((setting) => [setting.key, setting]));
    for (const key of draft.keys()) if (!settings.has(key)) draft.delete(key);
    draw();
  }, 2);
}
