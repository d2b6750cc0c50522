// Gives cues, keeps a button for each that was given, and lists signals as they happen.

import { path, post, subscribe } from "../../api.js";
import { onStatus } from "../../shell/status.js";
import { button, card, el, form, keyed, timeOfDay, toast } from "../../ui.js";
import { parsed } from "../common/values.js";

const [MOST_CUES, MOST_SIGNALS, MOST_VALUE] = [12, 50, 80];

function signalList() {
  const list = el("ol.scroll.signals.small", { "aria-label": "Signals", tabindex: 0 });

  function add({ entity, name, value }) {
    const time = el("time.quiet", timeOfDay(new Date()));
    const carried = value != null && el("span.quiet", ` ${JSON.stringify(value).slice(0, MOST_VALUE)}`);
    list.prepend(el("li", time, entity ? `${entity}: ` : "Cue ", el("strong", name), carried));
    if (list.children.length > MOST_SIGNALS) list.lastChild.remove();
  }

  return Object.assign(list, { add });
}

export function cuesCard() {
  let [storeKey, cues] = [null, []];
  const name = el("input.grow", { required: true, placeholder: "Name", "aria-label": "Cue", autocomplete: "off", autocapitalize: "off" });
  const value = el("input.grow", { placeholder: "Value, if any", "aria-label": "Its value", autocomplete: "off" });
  const [buttons, signals] = [el("div.row.cues"), signalList()];

  async function give(cue) {
    await post(path`/cues/${cue}`, { value: parsed(value.value.trim()) });
    toast(`Gave the cue ${cue}.`);
  }

  const draw = () => keyed(buttons, cues.map((cue) => [cue]), (cue) => button(cue, () => give(cue), { kind: "small" }));

  function hear(signal) {
    signals.add(signal);
    if (signal.entity || !storeKey || cues.includes(signal.name)) return;
    cues = [...cues, signal.name].slice(-MOST_CUES);
    localStorage.setItem(storeKey, cues.join("\n"));
    draw();
  }

  onStatus(({ world }) => {
    if (storeKey === (storeKey = `cues/1/${world}`)) return;
    cues = localStorage.getItem(storeKey)?.split("\n") ?? [];
    draw();
  });
  subscribe("signals", hear);
  return card("Cues", form(".row", () => give(name.value.trim()), name, value, el("button.primary", "Give cue")), buttons, signals);
}
