// Cards, tables, badges and notices.

import { el, fill, keyed } from "./elements.js";
import { icon } from "./icons.js";

const TONES = {
  good: ["ready", "running", "receiving", "publishing", "tracked", "locked", "done"],
  warn: ["starting", "joining", "loading", "waiting", "restarting", "no data", "disabled"],
  bad: ["lost", "failed", "missing", "dropped", "vacant", "disconnected", "unknown"],
};
const NOTICE_ICONS = { good: "check", info: "info", warn: "warning", bad: "warning" };

/** `card("Title", ...children)`, or `card({title, actions: [...]}, ...children)`. */
export function card(heading, ...children) {
  const { title, actions } = typeof heading === "string" ? { title: heading } : heading;
  return el("section.card", { "aria-label": title }, el("header", el("h2", title), actions), children);
}

/** The tone is good, warn, bad, info or quiet. The lab's own states have theirs. */
export function badge(text, tone = Object.keys(TONES).find((name) => TONES[name].includes(text))) {
  return el("span.badge", { dataset: { tone: tone ?? "quiet" } }, text);
}

export const notice = (text, tone = "info", ...actions) =>
  el("div.notice", { dataset: { tone } }, icon(NOTICE_ICONS[tone]), el("span.grow", text), actions);

export const empty = (...text) => el("p.empty", text);

/** A list of names and values, less those that have no value. */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value != null);
  return el("dl.facts", known.map(([name, value]) => [el("dt", name), el("dd", value)]));
}

/** From 0 to 1, which its `value` then changes. */
export const progress = (label, value = 0) => el("progress", { "aria-label": label, max: 1, value });

/**
 * A column is `{title, cell(item, key), class}`, where the class may be `number` or `actions`.
 * `update(entries)` takes an object or `[key, item]` pairs, and touches only the cells that look different.
 */
export function table(columns, whenEmpty = "Nothing here yet.") {
  const title = (column) => (column.class === "actions" ? el("span.unseen", column.title) : column.title);
  const head = el("thead", el("tr", columns.map((column) => el("th", { class: column.class }, title(column)))));
  const [body, nothing] = [el("tbody"), empty(whenEmpty)];
  const grid = el("table", { hidden: true }, head, body);
  nothing.hidden = true;

  function row(key) {
    const cells = columns.map((column) => el("td", { class: column.class }));
    const update = (item) => columns.forEach(({ cell }, index) => fill(cells[index], cell(item, key) ?? "–"));
    return Object.assign(el("tr", { dataset: { key } }, cells), { update });
  }

  function update(entries) {
    keyed(body, Array.isArray(entries) ? entries : Object.entries(entries), row);
    grid.hidden = !(nothing.hidden = body.hasChildNodes());
  }

  return Object.assign(el("div.table", grid, nothing), { update });
}
