// The tree on the page, with the keys of ARIA's tree pattern.

import { count, el, empty, fill, keyed } from "../../ui.js";
import { Branches, PAGE } from "./branches.js";

/** The first of these that an entity has says what it is. */
const KINDS = {
  control: "control",
  body: "body",
  sky: "sky",
  light: "light",
  text: "text",
  soft: "soft",
  rigid: "rigid",
  model: "model",
  shape: "shape",
  sound: "sound",
  sound_file: "sound",
  acoustics: "acoustics",
  shows: "copy",
};
const TYPED_MS = 700;

function contentOf({ entity, turn, canOpen }, isSearching) {
  if (turn)
    return [
      el("span.twisty"),
      el("span.name", `${turn.way === "later" ? "Next" : "Previous"} ${Math.min(PAGE, turn.count)}`),
      el("small", `${turn.count.toLocaleString("en")} ${turn.way}`),
    ];
  const kind = KINDS[Object.keys(KINDS).find((attribute) => entity.attributes.includes(attribute))];
  const notes = [
    !entity.visible && "hidden",
    kind,
    isSearching ? entity.parent && `in ${entity.parent}` : entity.children > 0 && entity.children.toLocaleString("en"),
  ];
  return [
    el("span.twisty", { class: canOpen ? "opens" : null }),
    el("span.name", { title: entity.name }, entity.name),
    el("small", notes.filter(Boolean).join(" · ")),
  ];
}

export function treeView(onChoose) {
  const list = el("div.tree", { role: "tree", "aria-label": "Entities", onkeydown });
  const [nothing, found] = [empty("No entity has that in its name."), el("p.quiet.small", { role: "status" })];
  const branches = new Branches(draw);
  let [rows, selected, current, typed] = [[], null, null, { text: "", at: 0 }];
  let wantsFocus = false; // once there are rows
  let landing = null; // where the focus goes once a turned page has come

  const elementOf = (key) => list.children[rows.findIndex((row) => row.key === key)];

  function item(key) {
    const element = el("div", { role: "treeitem", onclick, onfocus: () => moveTo(key) });
    function onclick({ target }) {
      if (target.matches(".opens")) fold(element.row, !element.row.isOpen);
      else activate(element.row);
    }
    function update(row) {
      const { entity, level, place, total, canOpen, isOpen } = (element.row = row);
      Object.assign(element, {
        ariaLevel: level,
        ariaPosInSet: place ?? null,
        ariaSetSize: total ?? null,
        ariaLabel: entity?.name ?? null,
      });
      Object.assign(element, {
        ariaExpanded: canOpen ? String(isOpen) : null,
        ariaSelected: String(key === selected),
        tabIndex: key === current ? 0 : -1,
      });
      element.className = entity ? (entity.visible ? "" : "quiet") : "turn";
      element.style.setProperty("--level", Math.min(level, 10));
      fill(element, contentOf(row, branches.isSearching));
    }
    return Object.assign(element, { update });
  }

  function draw() {
    const [hadFocus, index] = [
      wantsFocus || list.contains(document.activeElement),
      rows.findIndex(({ key }) => key === current),
    ];
    rows = branches.rows();
    const landed = landing && rows.find(({ above, place }) => above === landing.parent && place === landing.place);
    if (landed) [current, landing] = [landed.key, null];
    if (!rows.some(({ key }) => key === current)) current = rows[Math.max(0, Math.min(index, rows.length - 1))]?.key;
    keyed(
      list,
      rows.map((row) => [row.key, row]),
      item,
    );
    if (hadFocus && document.activeElement !== elementOf(current)) focus();
    wantsFocus &&= !branches.isLoaded;
    nothing.hidden = rows.length > 0 || !branches.isLoaded;
    fill(
      found,
      branches.isSearching && rows.length > 0 && `${count(rows.find((row) => row.entity).total, "name")} found`,
    );
  }

  function moveTo(key) {
    if (elementOf(current)) elementOf(current).tabIndex = -1;
    elementOf((current = key)).tabIndex = 0;
  }

  const focus = (key = current) => elementOf(key)?.focus();

  function fold({ key }, isOpen) {
    if (isOpen) branches.open(key);
    else branches.close(key);
  }

  function activate({ key, turn }) {
    if (!turn) return onChoose(key);
    landing = { parent: turn.parent, place: turn.way === "later" ? turn.to + 1 : turn.count };
    branches.open(turn.parent, turn.to);
  }

  function typeAhead(letter, index) {
    typed = {
      text: (performance.now() - typed.at < TYPED_MS ? typed.text : "") + letter.toLowerCase(),
      at: performance.now(),
    };
    const from = index + (typed.text.length === 1 ? 1 : 0);
    return [...rows.slice(from), ...rows].find(({ entity }) => entity?.name.toLowerCase().startsWith(typed.text));
  }

  function onkeydown(event) {
    const index = rows.findIndex(({ key }) => key === current);
    const [row, step] = [rows[index], (by) => focus(rows[Math.max(0, Math.min(rows.length - 1, index + by))].key)];
    const actions = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      PageDown: () => step(10),
      PageUp: () => step(-10),
      Home: () => step(-rows.length),
      End: () => step(rows.length),
      ArrowRight: () => (row.isOpen ? step(1) : row.canOpen && fold(row, true)),
      ArrowLeft: () => (row.isOpen ? fold(row, false) : focus(row.above)),
      Enter: () => activate(row),
      " ": () => activate(row),
    };
    const action = actions[event.key] ?? (event.key.length === 1 && (() => focus(typeAhead(event.key, index)?.key)));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  function select(name) {
    selected = name;
    draw();
  }

  /** An entity that is not there is reported by whoever shows it. */
  async function reveal(name) {
    await branches.reveal(name).catch((error) => error.status === 404 || Promise.reject(error));
    if (!elementOf(name)) return;
    moveTo(name);
    list.scrollTop = elementOf(name).offsetTop - list.clientHeight / 2;
  }

  nothing.hidden = true;
  return Object.assign(el("div.entities", found, list, nothing), {
    select,
    reveal,
    focus: () => ((wantsFocus = true), draw()),
    search: (text) => branches.search(text),
  });
}
