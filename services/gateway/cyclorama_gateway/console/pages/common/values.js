// The lab's values, and its refusals, as people read them.

import { el, sentence } from "../../ui.js";
import { degreesOf } from "../../ui/angles.js";

const LONGEST_GIST = 80;

/** Zero has no sign, so that a resting value does not flicker. */
export const decimal = (number, digits = 2) => (Number(number.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");

export const placeText = (position, digits = 2) => position.map((part) => decimal(part, digits)).join(", ");

export const turnText = (rotation) =>
  degreesOf(rotation)
    .map((angle) => `${decimal(angle, 0)}°`)
    .join(", ");

/** A value of any kind that a source has. */
export function valueText(value) {
  if (value == null) return "–";
  if (typeof value === "boolean") return value ? "on" : "off";
  if (typeof value === "number") return decimal(value, 3);
  if (Array.isArray(value)) return value.length === 4 ? turnText(value) : placeText(value.slice(0, 3));
  return value.position ? (value.tracked ? placeText(value.position) : "lost") : String(value);
}

/** What has been typed: JSON if it reads so, and otherwise text. */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text.trim() ? text : null;
  }
}

/** A table of settings, in a line. */
export function gistOf(settings) {
  const brief = (_, value) => (typeof value === "number" ? Number(value.toPrecision(4)) : value);
  const given = Object.entries(settings).filter(([, value]) => value != null);
  const text = given.map(([key, value]) => `${key} ${JSON.stringify(value, brief).replaceAll('"', "")}`).join(", ");
  return text.length > LONGEST_GIST ? `${text.slice(0, LONGEST_GIST)}…` : text;
}

export function sensorState(sensor) {
  if (sensor?.tracked) return "tracked";
  return sensor?.age == null ? "not seen" : "lost";
}

export const entityLink = (name) => el("a", { href: `#/scene/${encodeURIComponent(name)}` }, name);

/** A line that says why `attempt(action)` failed, where it failed. That resolves to whether it went well. */
export function problemLine() {
  const line = el("p.bad.small", { role: "alert", hidden: true });
  line.say = (error) => Object.assign(line, { hidden: !error, textContent: error?.message ?? "" });
  line.attempt = async (action) => {
    try {
      await action();
      line.say(null);
    } catch (error) {
      line.say(error);
    }
    return line.hidden;
  };
  return line;
}

export const reason = (error) => `${sentence(error.message)}.`;
