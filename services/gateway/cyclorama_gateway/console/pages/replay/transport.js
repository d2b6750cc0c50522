// Play, step and speed, under a timeline with the markers and the gaps.

import { newestOnly, post } from "../../api.js";
import { button, duration, el, fill, icon, select, setValue } from "../../ui.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
const MOST_TICKS = 400;

function ticks({ seconds, markers, gaps }) {
  const share = (time) => `${(100 * Math.max(0, time)) / (seconds || 1)}%`;
  const places = new Map(markers.map((one) => [`${one.kind} ${Math.round((MOST_TICKS * one.seconds) / seconds)}`, one]));
  return el(
    "div.ticks",
    { "aria-hidden": true },
    gaps.slice(0, MOST_TICKS).map((gap) => el("i.gap", { style: { left: share(gap.from), width: share(gap.to - gap.from) } })),
    [...places.values()].map((one) => el("i", { dataset: { kind: one.kind }, style: { left: share(one.seconds) } })),
  );
}

export function transport(recording, control, show) {
  let state = {};
  const seek = newestOnly((seconds) => control({ seconds }));
  const step = async (frames) => show(await post("/replay/step", { frames }));
  const playOrPause = () => control({ playing: !state.playing });
  const timeline = el("input", { type: "range", "aria-label": "Time", min: 0, max: recording.seconds, step: "any" });
  const [clock, play] = [el("span", { role: "timer" }), button("Play", playOrPause, { kind: "primary play" })];
  const speed = select([], (value) => control({ speed: Number(value) }), { "aria-label": "Speed" });
  const keys = {
    " ": playOrPause,
    ",": () => step(-1),
    ".": () => step(1),
    ArrowLeft: () => seek(Math.max(0, state.seconds - 1)),
    ArrowRight: () => seek(state.seconds + 1),
  };
  timeline.oninput = () => seek(timeline.valueAsNumber);
  timeline.onkeydown = (event) => {
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };

  function update(now) {
    state = now;
    setValue(timeline, now.seconds);
    timeline.ariaValueText = duration(now.seconds, 1);
    fill(clock, el("strong", duration(now.seconds, 2)), el("span.quiet", ` / ${duration(now.length, 2)}`));
    fill(play, icon(now.playing ? "pause" : "play"), now.playing ? "Pause" : "Play");
    const speeds = [...new Set([...SPEEDS, now.speed])].sort((one, other) => one - other);
    speed.offer(speeds.map((one) => [String(one), `${one}×`]));
    speed.value = now.speed;
  }

  const stepper = (label, name, frames) => button(label, () => step(frames), { icon: name, hideLabel: true });
  const buttons = [stepper("One frame back", "previous", -1), play, stepper("One frame on", "next", 1), speed];
  const bar = el("div", el("div.timeline", ticks(recording), timeline), el("div.row", buttons, el("span.push", clock)));
  return Object.assign(bar, { update });
}
