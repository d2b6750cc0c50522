// The scene's tree, beside the attributes and behaviours of one entity.

import { path } from "../api.js";
import { button, card, el, empty } from "../ui.js";
import { createEntity } from "./scene/dialogs.js";
import { inspector } from "./scene/inspector.js";
import { treeView } from "./scene/tree.js";

export const styled = true;

const TYPING_MS = 200;

export async function mount(root, name) {
  const side = el("div.stack");
  const tree = treeView(choose);
  let [chosen, shown, typing] = [null, null, null];

  function choose(now) {
    if (shown && now === chosen) return;
    shown?.stop();
    history.replaceState(null, "", now ? path`#/scene/${now}` : "#/scene");
    tree.select((chosen = now));
    shown =
      now &&
      inspector(now, { go, onMoved: () => tree.reveal(now), onDeleted: (parent) => (choose(parent), tree.focus()) });
    side.replaceChildren(
      shown || card("No entity chosen", empty("Choose one in the tree, to see and change its attributes.")),
    );
  }

  async function go(to) {
    choose(to);
    search.value = "";
    await tree.reveal(to);
  }

  function find() {
    clearTimeout(typing);
    typing = null;
    tree.search(search.value.trim());
    if (chosen && !search.value.trim()) tree.reveal(chosen);
  }

  function oninput() {
    clearTimeout(typing);
    typing = setTimeout(find, TYPING_MS);
  }

  function onkeydown(event) {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    if (typing) find();
    tree.focus();
  }

  async function create() {
    const made = await createEntity(chosen);
    if (made) await go(made);
  }

  const search = el("input", {
    type: "search",
    placeholder: "Find by name",
    "aria-label": "Find an entity",
    maxlength: 128,
    autocapitalize: "off",
    oninput,
    onkeydown,
  });
  const add = button("Add", create, { kind: "small", icon: "add", "aria-label": "Add an entity" });
  root.append(el("div.split.side-first", card({ title: "Entities", actions: [add] }, search, tree), side));
  choose(name || null);
  if (name) await tree.reveal(name);
}
