// Numbers and names as people read them.

export const fixed = (number, digits = 0) => number?.toFixed(digits) ?? "–";

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** With a capital, unless it starts with a name such as `art.body0`. */
export const sentence = (text) => text.replace(/^[a-z](?![\w]*[\d_.-]\w)/, (first) => first.toUpperCase());

/** `frame_rate` as "Frame rate". */
export const words = (name) => sentence(name.replaceAll(/[_-]/g, " "));

/** As 1:05 or 1:02:05, with that many decimals. */
export function duration(seconds, digits = 0) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  const fraction = digits ? `.${String(Math.floor((seconds - whole + 1e-9) * 10 ** digits)).padStart(digits, "0")}` : "";
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}${fraction}`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export const timeOfDay = (date) => clock.format(date);

const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const dateAndTime = (date) => (isNaN(new Date(date)) ? String(date) : calendar.format(new Date(date)));

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, number)) / 3));
  return `${(number / 1000 ** power).toFixed(power > 1 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}
