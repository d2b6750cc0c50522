// The agents of the world's stories: their state and faults, and sending them signals.

import { path, watch } from "../api.js";
import { badge, card, el, empty, table } from "../ui.js";
import { agentCard } from "./agents/agent.js";

export const styled = true;

const MOST_SHOWN = 100;

function condition({ stopped, faults }) {
  if (stopped) return badge("stopped", "bad");
  return faults.length ? badge("faulty", "warn") : badge("running");
}

const summary = (state) =>
  Object.entries(state)
    .map(([name, value]) => `${name} ${JSON.stringify(value)}`)
    .join(", ")
    .slice(0, 160);

export function mount(root, wanted) {
  const [detail, more] = [el("div"), el("p.quiet.small", { hidden: true }, `These are the first ${MOST_SHOWN}. Search for the others.`)];
  let shown = null;

  function show(name) {
    shown?.stop();
    detail.replaceChildren((shown = agentCard(name)));
  }

  function choose(event) {
    event.preventDefault(); // so that the search stays
    history.replaceState(null, "", event.target.hash);
    show(event.target.textContent);
  }

  const list = table(
    [
      { title: "Agent", cell: (_, name) => el("a", { href: path`#/agents/${name}`, onclick: choose }, name) },
      { title: "Kind", cell: ({ kind }) => kind },
      { title: "Condition", cell: condition },
      { title: "State", cell: ({ state }) => summary(state), class: "agent-summary" },
    ],
    "No agents. A script adds them with world.add_agent.",
  );
  const address = (words) => path`/agents?limit=${MOST_SHOWN + 1}&containing=${words}`;
  const search = el("input", { type: "search", placeholder: "Name or kind", "aria-label": "Search" });
  search.oninput = () => feed.change(address(search.value));
  const feed = watch(address(""), (agents) => {
    const entries = Object.entries(agents);
    list.update(entries.slice(0, MOST_SHOWN));
    more.hidden = entries.length <= MOST_SHOWN;
    if (!shown && entries.length) show(entries[0][0]);
  });

  if (wanted) show(wanted);
  else detail.append(card("Agent", empty("An agent's variables and signals are shown here.")));
  root.append(el("div.split", card({ title: "Agents", actions: [search] }, list, more), detail));
}
