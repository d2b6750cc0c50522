// A small live picture of a screen, with its health.

import { badge, el, fill, fixed, screenView, words } from "./ui.js";

export const simulatorOf = ({ devices }) => Object.keys(devices).find((name) => devices[name].driver === "desktop");

export function screenBadge({ state, enabled, pattern, loading }) {
  if (state !== "running") return badge(state);
  if (enabled === false) return badge("switched off", "warn");
  if (pattern && pattern !== "off") return badge(`${words(pattern).toLowerCase()} pattern`, "info");
  return badge(loading ? "loading" : state);
}

/** `update(screen)` takes its status. `title` is what stands for its name, and `options` are the picture's. */
export function screenTile(name, title, options = { every: 0.5, ratio: 16 / 10 }) {
  const [view, state, about] = [screenView(name, options), el("span.state"), el("span.quiet.small")];
  const actions = el("span");

  function update(screen) {
    const rate = screen.state === "running" && screen.frame_rate != null && `${fixed(screen.frame_rate)} fps`;
    fill(state, screenBadge(screen));
    fill(about, [rate, screen.node].filter(Boolean).join(" · "));
  }

  const caption = el("figcaption", state, el("div", title, about), actions);
  return Object.assign(el("figure.tile", { dataset: { screen: name } }, view, caption), { view, actions, update });
}
