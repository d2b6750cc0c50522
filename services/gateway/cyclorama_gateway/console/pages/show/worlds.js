// The worlds that can be run.

import { put, watch } from "../../api.js";
import { badge, button, card, confirm, el, fill, keyed, toast } from "../../ui.js";

async function change(name) {
  const effect = "Every service starts again, which takes some seconds. The present world is kept as it is.";
  if (!(await confirm(`Change to ${name}?`, effect, "Change world", { danger: false }))) return;
  await put("/world", { name });
  toast(`Changing to ${name}…`, "info");
}

function world(name) {
  const [about, state] = [el("p.quiet.small"), el("span")];
  const made = el("li", el("div", el("strong", name), state), about);
  made.update = (now) => {
    fill(about, now.about);
    fill(state, now.isCurrent ? badge("running") : button("Run", () => change(name), { kind: "small", icon: "play", "aria-label": `Run ${name}` }));
    made.classList.toggle("selected", now.isCurrent);
  };
  return made;
}

export function worldsCard() {
  const list = el("ul.grid.worlds");
  watch("/worlds", ({ current, worlds }) => {
    keyed(list, worlds.map(({ name, about }) => [name, { about, isCurrent: name === current }]), world);
  }, 1);
  return card("Worlds", list);
}
