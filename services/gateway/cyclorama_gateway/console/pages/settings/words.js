// Settings' keys, such as `screens.front.quality`, as people read them.

import { words } from "../../ui.js";

const SECTIONS = { "": "The lab", audio: "Sound" };
const LABELS = { gain_db: "Gain" };
const FLAGS = new Map([["true", "on"], ["false", "off"]]);
const list = new Intl.ListFormat("en");

/** `thing` is the screen, participant or loudspeaker, if the key has one. */
export function partsOf(key) {
  const parts = key.split(".");
  return { last: parts.pop(), section: parts[0] ?? "", thing: parts[1] };
}

export const titleOf = (section) => SECTIONS[section] ?? words(section);

export const labelOf = (last) => LABELS[last] ?? words(last);

export function nameOf(key) {
  const { section, thing, last } = partsOf(key);
  return section ? `${labelOf(last)} of ${thing ?? titleOf(section).toLowerCase()}` : labelOf(last);
}

export const inWords = (value) => (value == null ? "automatic" : FLAGS.get(String(value)) ?? String(value));

export const sectionsOf = (settings) => Map.groupBy(settings, ({ key }) => partsOf(key).section);

export function restartsInWords(settings) {
  const named = ({ key, restarts }) => restarts.map((kind) => (kind === "screen" ? `screen ${partsOf(key).thing}` : kind));
  const services = [...new Set(settings.flatMap(named))];
  return services.length ? `will restart ${list.format(services)}, for a few seconds.` : "will restart nothing.";
}
