// Inputs that offer the lab's names as one types: its entities, and the sources of some kinds.

import { get } from "../../api.js";
import { el, field, loadStyle } from "../../ui.js";

const MOST_OFFERED = 40;
let listCount = 0;

loadStyle("style/schema.css");

/** `find(text)` resolves to `[name, note]` pairs. The element has its `input`. */
function suggesting(find, attributes) {
  const list = el("ul", { role: "listbox", id: `names-${++listCount}`, hidden: true, tabindex: -1 });
  const input = el("input", {
    ...{ role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": false },
    ...{
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      placeholder: "Type to search",
      ...attributes,
    },
    ...{ oninput: () => ((isTyped = true), offer()), onclick: offer, onblur: close, onkeydown },
  });
  let [asked, active, isTyped] = [0, null, false];

  function close() {
    asked++;
    removeEventListener("scroll", place, true);
    [list.hidden, input.ariaExpanded] = [true, "false"];
    activate(null);
  }

  function activate(option) {
    if (active) active.ariaSelected = "false";
    input.ariaActiveDescendantElement = active = option;
    if (!option) return;
    option.ariaSelected = "true";
    option.scrollIntoView({ block: "nearest" });
  }

  function take(option) {
    [input.value, isTyped] = [option.dataset.name, false];
    close();
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  async function offer() {
    const mine = ++asked;
    const found = await find(isTyped ? input.value : "").catch(() => []); // a name can be typed without it
    if (mine !== asked) return;
    const option = ([name, note]) => el("li", { role: "option", dataset: { name } }, name, el("small.quiet", note));
    activate(null);
    list.replaceChildren(...found.map(option));
    [list.hidden, input.ariaExpanded] = [!found.length, String(found.length > 0)];
    place();
    addEventListener("scroll", place, true);
  }

  /** It is fixed, so that a dialog does not cut it off. */
  function place() {
    const { left, top, bottom, width } = input.getBoundingClientRect();
    list.style.width = `${width}px`;
    const fitsBelow = bottom + list.offsetHeight < innerHeight;
    Object.assign(list.style, { left: `${left}px`, top: `${fitsBelow ? bottom + 2 : top - list.offsetHeight - 2}px` });
  }

  function onkeydown(event) {
    const actions = {
      ArrowDown: () => (list.hidden ? offer() : activate(active?.nextSibling ?? list.firstChild)),
      ArrowUp: !list.hidden && (() => activate(active?.previousSibling ?? list.lastChild)),
      Escape: !list.hidden && close,
      Enter: active && (() => take(active)),
    };
    if (actions[event.key]) {
      event.preventDefault();
      actions[event.key]();
    } else if (event.key === "Enter") close();
  }

  list.onmousedown = (event) => event.preventDefault(); // the input keeps the focus
  list.onclick = ({ target }) => target.closest("li") && take(target.closest("li"));
  return Object.assign(el("div.suggesting", input, list), { input });
}

export function entityInput(attributes) {
  async function find(search) {
    const { entities } = await get(`/tree?${new URLSearchParams({ search, limit: MOST_OFFERED })}`);
    return entities.map(({ name, parent }) => [name, parent && `in ${parent}`]);
  }
  return suggesting(find, attributes);
}

/** `kinds()` gives those that will do now. With none, any will. */
export function sourceInput(kinds, attributes) {
  async function find(search) {
    const query = new URLSearchParams([
      ["search", search],
      ["limit", MOST_OFFERED],
      ...kinds().map((kind) => ["kind", kind]),
    ]);
    return (await get(`/sources?${query}`)).map(({ source, owner, kind }) => [source, `${owner} · ${kind}`]);
  }
  return suggesting(find, attributes);
}

/** As `field`, for one of these. */
export function nameField(label, control, hint) {
  const { input } = control;
  const made = field(label, input, hint);
  input.replaceWith(control);
  control.prepend(input);
  return made;
}
