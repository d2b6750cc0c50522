// Draws the graph, and keeps its values up.

import { onLeave, watch } from "../../api.js";
import { el, empty, fill, svg } from "../../ui.js";
import { valueText } from "../common/values.js";
import { islandsOf, layOut, SIZES } from "./layout.js";

const ROLES = {
  sensor: "sensor",
  dataset: "dataset",
  entity: "entity, as read",
  target: "entity",
  missing: "nothing has this name",
};
const SOURCES_IN_A_PACKET = 40;
const MOST_VALUES = 400;
const SMALLEST_ZOOM = 0.55; // below it, the text cannot be read

const pixels = (sizes) => Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));

function nodeElement({ node, left, top }, { rebind, reconfigure, editDataset }, valueCell) {
  const open = { processor: reconfigure, dataset: editDataset }[node.role];
  const titles = [
    el("strong", node.name),
    el("small", node.fault ? `${node.type}: cannot run` : (node.type ?? ROLES[node.role])),
  ];
  const title = node.fault ?? node.name;
  const head = open
    ? el("button.head", { title, onclick: () => open(node.name), dataset: { key: node.id } }, titles)
    : el("div.head", { title }, titles);

  function input({ label, from, port, source, fault }) {
    const about = { title: fault ?? `${label} follows ${source}`, class: fault ? "bad" : null };
    if (node.role !== "target") return el("div.port.in", about, el("span", label));
    const named = { "aria-label": `${node.name} ${label} follows ${source}`, dataset: { key: `${node.id}/${label}` } };
    return el(
      "button.port.in",
      { ...about, ...named, onclick: () => rebind(node.name, label) },
      el("span", label),
      valueCell(from.outputs[port].source),
    );
  }

  const output = ({ label, source }) => el("div.port.out", el("span", label), valueCell(source));
  const properties = {
    role: "group",
    "aria-label": node.id,
    class: node.fault ? "broken" : null,
    dataset: { role: node.role, id: node.id },
    style: pixels({ left, top }),
  };
  return el("div.node", properties, head, node.inputs.map(input), node.outputs.map(output));
}

function islandElement(nodes, actions, valueCell) {
  const { width, height, places, wires } = layOut(nodes);
  const paths = wires.map(({ input, path }) =>
    svg("path", { d: path, class: input.fault || input.from.role === "missing" ? "broken" : null }),
  );
  const inReadingOrder = places.toSorted((a, b) => a.left - b.left || a.top - b.top);
  const island = el(
    "div.island",
    { style: pixels({ width, height }) },
    svg("svg", { width, height, "aria-hidden": true }, paths),
    inReadingOrder.map((place) => nodeElement(place, actions, valueCell)),
  );

  function light(event) {
    const id = event.type.endsWith("out") ? null : event.target.closest(".node")?.dataset.id;
    wires.forEach(({ input, node }, index) =>
      paths[index].classList.toggle("lit", id === node.id || id === input.from.id),
    );
  }

  for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) island.addEventListener(type, light);
  return Object.assign(island, { naturalWidth: width });
}

/** `update(nodes)` draws them, and `zoom("fit" or "full")` sizes them. */
export function graphView(actions) {
  const sheet = el("div.sheet", {
    style: pixels({ "--width": SIZES.width, "--head": SIZES.head, "--row": SIZES.row, "--foot": SIZES.foot }),
  });
  const view = el("div.graph", { tabindex: 0, role: "group", "aria-label": "Dataflow graph" }, sheet);
  let [watches, size] = [[], "fit"];

  function zoom(now = size) {
    const widest = Math.max(1, ...[...sheet.children].map((island) => island.naturalWidth ?? 0));
    const fitting = (view.clientWidth - 2 * parseFloat(getComputedStyle(view).paddingLeft)) / widest;
    sheet.style.zoom = (size = now) === "fit" ? Math.min(1, Math.max(SMALLEST_ZOOM, fitting)) : 1;
  }

  function showValues(cells) {
    const sources = [...cells.keys()].slice(0, MOST_VALUES);
    const show = ({ values }) =>
      Object.entries(values).forEach(([source, value]) => cells.get(source).forEach((cell) => showValue(cell, value)));
    for (const stop of watches) stop();
    watches = Array.from({ length: Math.ceil(sources.length / SOURCES_IN_A_PACKET) }, (_, index) => {
      const some = sources.slice(index * SOURCES_IN_A_PACKET).slice(0, SOURCES_IN_A_PACKET);
      const onError = () => show({ values: Object.fromEntries(some.map((source) => [source, null])) });
      return watch(`/packet?${new URLSearchParams(some.map((source) => ["source", source]))}`, show, 0.2, { onError });
    });
  }

  function update(nodes) {
    const cells = new Map();
    const valueCell = (source) => {
      const cell = el("span.value");
      if (source) cells.set(source, [...(cells.get(source) ?? []), cell]);
      return cell;
    };
    const focused = sheet.contains(document.activeElement) && document.activeElement.dataset.key;
    sheet.replaceChildren(
      ...(nodes.length
        ? islandsOf(nodes).map((island) => islandElement(island, actions, valueCell))
        : [empty("Nothing to show.")]),
    );
    if (focused)
      [...sheet.querySelectorAll("button")]
        .find(({ dataset }) => dataset.key === focused)
        ?.focus({ preventScroll: true });
    zoom();
    showValues(cells);
  }

  const observer = new ResizeObserver(() => requestAnimationFrame(() => zoom()));
  observer.observe(view);
  onLeave(() => observer.disconnect());
  return Object.assign(view, { update, zoom });
}

function showValue(cell, value) {
  fill(cell, valueText(value));
  cell.classList.toggle("good", value === true);
  cell.classList.toggle("bad", value?.tracked === false);
}
