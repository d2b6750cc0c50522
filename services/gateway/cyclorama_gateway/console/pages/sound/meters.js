// Level meters, in decibels below full scale.

import { el, fill } from "../../ui.js";
import { decimal } from "../common/values.js";

const FLOOR_DB = -60;
const MOST_LIMITING_DB = 24;
const TICKS = [-60, -48, -36, -24, -12, 0];
const HOLD_MS = 2000;

const reach = (db) => `${Math.min(100, Math.max(0, 100 * (1 - db / FLOOR_DB))).toFixed(1)}%`;

export function scaleRow(group) {
  const ticks = el(
    "div.ticks",
    { "aria-hidden": true },
    TICKS.map((db) => el("span", { style: { left: reach(db) } }, decimal(db, 0))),
  );
  return el("div.channel.heading", el("h3", group), ticks, el("span.highest.quiet", "Peak"));
}

/** The solid bar is the RMS, the faint one the peak, and the mark holds that for two seconds. The number holds it until `reset`. */
export function meter(name, channel, ceilingDb) {
  const range = { "aria-valuemin": FLOOR_DB, "aria-valuemax": 0, "aria-valuenow": FLOOR_DB };
  const bar = el(
    "div.bar",
    { role: "meter", "aria-label": name, ...range, style: { "--ceiling": reach(ceilingDb) } },
    el("i.peak"),
    el("i.rms"),
    el("i.held"),
  );
  const number = el("span.highest", "–");
  let [peak, held, highest, release] = [FLOOR_DB, FLOOR_DB, FLOOR_DB, null];

  function setHeld(db) {
    bar.style.setProperty("--held", reach((held = db)));
    clearTimeout(release);
    if (db > FLOOR_DB) release = setTimeout(() => number.isConnected && setHeld(peak), HOLD_MS);
  }

  function setHighest(db) {
    fill(number, (highest = db) > FLOOR_DB ? decimal(db, 1) : "–").classList.toggle("bad", db > ceilingDb - 0.15);
  }

  /** The status has the peaks too, without gaps, so that none is missed between two readings. */
  function hold(peaks) {
    const db = peaks?.[channel - 1] ?? FLOOR_DB;
    if (db > held) setHeld(db);
    if (db > highest) setHighest(db);
  }

  function show(levels) {
    bar.ariaValueNow = peak = Math.max(FLOOR_DB, levels?.peaks_db[channel - 1] ?? FLOOR_DB);
    bar.style.setProperty("--peak", reach(peak));
    bar.style.setProperty("--rms", reach(levels?.rms_db[channel - 1] ?? FLOOR_DB));
    hold(levels?.peaks_db);
  }

  return Object.assign(el("div.meter", bar, number), { show, hold, reset: () => (setHeld(peak), setHighest(peak)) });
}

/** How far the limiter turns the sound down. */
export function limiterMeter() {
  const range = { "aria-valuemin": 0, "aria-valuemax": MOST_LIMITING_DB, "aria-valuenow": 0 };
  const [bar, said] = [
    el("div.bar.limiting", { role: "meter", "aria-label": "Limiting", ...range }, el("i.rms")),
    el("p"),
  ];
  let [now, most] = [0, 0];

  function draw() {
    most = Math.max(most, now);
    bar.ariaValueNow = Math.min(now, MOST_LIMITING_DB);
    bar.style.setProperty("--rms", `${(100 * bar.ariaValueNow) / MOST_LIMITING_DB}%`);
    fill(
      said,
      now ? el("span.warn", `Turning down by ${decimal(now, 1)} dB`) : "Not limiting",
      most > 0 && el("span.quiet", `, at most ${decimal(most, 1)} dB`),
    );
  }

  draw();
  const show = (levels) => ((now = -(levels?.limiter_db ?? 0)), draw());
  return Object.assign(el("div.limiter", said, bar), { show, reset: () => ((most = 0), draw()) });
}
