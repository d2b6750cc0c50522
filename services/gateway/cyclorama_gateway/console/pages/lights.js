// Every fixture, real or simulated, with the cue scripts and the universes.

import { path, post, put, watch } from "../api.js";
import { badge, button, card, el, empty, field, fill, keyed, notice, sentence, setValue, table, toggle } from "../ui.js";
import { fixtureCard } from "./lights/fixture.js";

export const styled = true;
const MOST_SHOWN = 48;

function scriptsCard() {
  const order = (name, what) => () => post(path`/cue-scripts/${name}/${what}`);
  const buttons = ({ running }, name) => [
    button("Start", order(name, "start"), { kind: "small", icon: "play", "aria-label": `Start ${name}` }),
    button("Stop", order(name, "stop"), { kind: "small", icon: "stop", "aria-label": `Stop ${name}`, disabled: !running }),
  ];
  const list = table([
    { title: "Name", cell: (_, name) => name },
    { title: "Steps", cell: ({ steps, loop }) => `${steps.length}${loop ? ", looped" : ""}` },
    { title: "State", cell: ({ running }) => badge(running ? "running" : "stopped") },
    { title: "Actions", class: "actions", cell: buttons },
  ], "This world has no cue scripts.");
  watch("/cue-scripts", list.update);
  return card("Cue scripts", list);
}

function universesCard() {
  const list = table([
    { title: "Name", cell: (_, name) => name },
    { title: "Sent as", cell: ({ to, fault }) => [to, fault && el("div.bad.small", fault)] },
    { title: "State", cell: ({ fault }) => (fault ? badge("failed") : badge("sending", "good")) },
  ], "The site file names no universe, so nothing is sent.");
  const follows = toggle(false, (on) => put("/fixtures-follow-replay", { on }));
  const replay = field("Lights follow a replay", follows, "Smoke and vests never do.");
  function update({ dmx, follows_replay: isAsked }) {
    list.update(dmx);
    replay.hidden = !Object.keys(dmx).length;
    setValue(follows, isAsked);
  }
  return Object.assign(card("Universes", el("div.scroll", list), replay), { update });
}

export function mount(root) {
  const [notices, grid, universes] = [el("div.stack"), el("div.grid.fixtures"), universesCard()];
  const listing = (find) => path`/fixtures?limit=${MOST_SHOWN}&find=${find}`;
  const search = el("input", { type: "search", placeholder: "Find a fixture", "aria-label": "Find a fixture", maxlength: 64, hidden: true });
  const keyOf = (name, { type, wanted, simulated }) => JSON.stringify([name, type, simulated, Object.keys(wanted)]);

  function show(found) {
    const fixtures = Object.entries(found.fixtures);
    keyed(grid, fixtures.map(([name, one]) => [keyOf(name, one), { ...one, name, held: found.held ? null : one.held }]), fixtureCard);
    search.hidden &&= found.count <= 12;
    fill(notices,
      found.held && notice(sentence(`every fixture is at its safe value, since ${found.held}.`), "warn"),
      found.count > fixtures.length && notice(`These are the first ${fixtures.length} of ${found.count}. Find the others by name.`),
      !found.count && empty(search.value ? "No fixture has such a name." : ["There are no fixtures. A world gets one with ", el("code", 'world.fixture("lamp", "rgb")'), "."]));
    grid.inert = false;
    universes.update(found);
  }

  function onError(error) {
    fill(notices, notice(sentence(`${error.message}.`), "bad"));
    grid.inert = true;
  }

  root.append(search, notices, grid, el("div.columns", scriptsCard(), universes));
  const feed = watch(listing(""), show, 0.1, { onError });
  search.oninput = () => feed.change(listing(search.value.trim()));
}
