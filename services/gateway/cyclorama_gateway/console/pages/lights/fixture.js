// One fixture: how it looks now, and a fader for each channel.

import { newestOnly, patch, path } from "../../api.js";
import { badge, card, el, fill, sentence, setValue, toggle } from "../../ui.js";

const RGB = ["red", "green", "blue"];
const percent = (level) => `${Math.round(100 * level)}%`;
const hex = (levels) => `#${RGB.map((part) => Math.round(255 * levels[part]).toString(16).padStart(2, "0")).join("")}`;

function fader(fixture, channel, isSwitch) {
  const send = newestOnly((level) => patch(path`/fixtures/${fixture}`, { [channel]: level }));
  const named = { "aria-label": `${fixture} ${channel}` };
  const input = isSwitch
    ? toggle(false, send, named)
    : el("input", { type: "range", min: 0, max: 1, step: 0.01, oninput: () => send(input.valueAsNumber), ...named });
  const [output, source] = [el("output", { "aria-live": "off" }), el("small.quiet")];
  function update({ wanted, levels, bound, held }) {
    const level = (held ? levels : wanted)[channel] ?? wanted[channel]; // what is held back can then be raised again
    setValue(input, isSwitch ? level >= 0.5 : level);
    input.disabled = channel in bound;
    output.value = percent(level);
    source.textContent = input.disabled ? `Follows ${bound[channel]}` : "";
  }
  return Object.assign(el("div.fader", el("span", channel), input, output, source), { update });
}

/** A light shows its colour, and opens a picker. Anything else shows a bar for each channel. */
function face({ name, color, levels, wanted }) {
  if (color === null) {
    const bars = Object.keys(levels).map((channel) => [channel, el("span", { title: channel })]);
    const update = (now) => bars.forEach(([channel, bar]) => bar.style.setProperty("--level", percent(now.levels[channel])));
    return Object.assign(el("div.face.bars", bars.map(([, bar]) => bar)), { update });
  }
  const send = newestOnly((chosen) => patch(path`/fixtures/${name}`, { color: chosen }));
  const picker = RGB.every((part) => part in wanted) && el("input", { type: "color", "aria-label": `${name} colour`, title: "Choose a colour", oninput: () => send(picker.value) });
  const swatch = el("div.face.swatch", picker);
  function update(now) {
    swatch.style.setProperty("--color", now.color);
    if (!picker) return;
    setValue(picker, hex(now.wanted));
    picker.hidden = RGB.some((part) => part in now.bound);
  }
  return Object.assign(swatch, { update });
}

function remarks({ held, duty }) {
  if (duty?.rest_left) return el("span.warn", `It is resting for ${Math.ceil(duty.rest_left)} s more.`);
  if (held) return el("span.warn", sentence(`${held}.`));
  return duty && `${Math.ceil(duty.on_left)} s left before a rest of ${duty.rest} s.`;
}

export function fixtureCard(_, fixture) {
  const { name, type, simulated, dmx, address, wanted, switches } = fixture;
  const parts = [face(fixture), ...Object.keys(wanted).map((channel) => fader(name, channel, switches.includes(channel)))];
  const [note, place] = [el("p.small.quiet"), simulated ? badge("simulated", "info") : badge(`${dmx} ${address}`, "good")];
  function update(now) {
    parts.forEach((part) => part.update(now));
    fill(note, remarks(now));
  }
  const made = card({ title: name, actions: [type && el("span.quiet.small", type), place] }, parts[0], el("div.faders", parts.slice(1)), note);
  return Object.assign(made, { update });
}
