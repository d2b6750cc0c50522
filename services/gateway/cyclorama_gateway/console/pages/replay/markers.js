// The markers and gaps in order. Choosing one goes there.

import { card, duration, el, empty } from "../../ui.js";

const MOST_SHOWN = 500;
const LEADS = { begin: "Begins", end: "Ends", error: "Error" };

function wording({ kind, task, text }) {
  const lead = [LEADS[kind], task].filter(Boolean).join(": ");
  return [lead && el("strong", lead), lead && text && text !== task ? " · " : "", text !== task && (text || (!lead && "Marker"))];
}

export function markerList({ markers, gaps }, control) {
  const missing = gaps.map(({ from, topic }) => ({ seconds: Math.max(0, from), kind: "gap", text: `A gap in ${topic}` }));
  const all = [...markers, ...missing].sort((one, other) => one.seconds - other.seconds);
  const list = el("div.scroll.markers", { style: { "--height": "22rem" } });
  const search = el("input", { type: "search", "aria-label": "Search the markers", placeholder: "Search", oninput: offer });
  const more = el("p.quiet.small");
  let [rows, current] = [[], null];

  function row(marker) {
    const attributes = { type: "button", dataset: { kind: marker.kind }, onclick: () => control({ seconds: marker.seconds }) };
    return Object.assign(el("button.plain", attributes, el("time", duration(marker.seconds, 1)), el("span", wording(marker))), { marker });
  }

  function offer() {
    const words = search.value.trim().toLowerCase();
    const found = all.filter(({ text, task }) => `${text} ${task ?? ""}`.toLowerCase().includes(words));
    rows = found.slice(0, MOST_SHOWN).map(row);
    list.replaceChildren(...(rows.length ? rows : [empty("No markers.")]));
    Object.assign(more, { hidden: found.length <= MOST_SHOWN, textContent: `The first ${MOST_SHOWN} of ${found.length}.` });
  }

  function update({ seconds }) {
    current?.removeAttribute("aria-current");
    current = rows.findLast(({ marker }) => marker.seconds <= seconds + 0.1);
    current?.setAttribute("aria-current", "true");
  }

  offer();
  return Object.assign(card("Markers", all.length > 12 && search, list, more), { update });
}
