// One view of the room, to scale.

import { onLeave } from "../../api.js";
import { fill, svg } from "../../ui.js";
import { boxAbout, LABEL_HEIGHT, merged, placeLabels } from "./labels.js";
import { line, loudspeakerMark, screenMark, trackedMark } from "./marks.js";

/** The room's axis that runs to the right and the one that runs down, each with its sign. */
export const SIDES = {
  above: {
    name: "above",
    axes: [
      [0, 1],
      [2, 1],
    ],
    note: "↑ front",
  },
  right: {
    name: "the right",
    axes: [
      [2, -1],
      [1, -1],
    ],
    note: "front →",
  },
  behind: {
    name: "behind",
    axes: [
      [0, 1],
      [1, -1],
    ],
    note: "facing the front",
  },
};
const MARGIN = 52;
const LEAST_CELL = 36;
const MOST_LABELS = 150;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = "12px system-ui, sans-serif";
const measure = (text) => ruler.measureText(text).width + 4;

function gridStep(scale) {
  const decade = 10 ** Math.floor(Math.log10(LEAST_CELL / scale));
  return [1, 2, 5, 10].map((factor) => factor * decade).find((step) => step * scale >= LEAST_CELL);
}

/** The grid, the floor or the origin, the scale and which way is the front; and the boxes that those two take. */
function backdrop([width, height], [x, y], scale, side) {
  const cell = gridStep(scale) * scale;
  const ticks = (through, end) =>
    Array.from({ length: Math.ceil(end / cell) + 1 }, (_, index) => (through % cell) + index * cell);
  const rules = [
    ...ticks(x, width).map((at) =>
      line([
        [at, 0],
        [at, height],
      ]),
    ),
    ...ticks(y, height).map((at) =>
      line([
        [0, at],
        [width, at],
      ]),
    ),
  ];
  const origin =
    side === SIDES.above
      ? line([
          [x - 7, y],
          [x + 7, y],
        ]) +
        line([
          [x, y - 7],
          [x, y + 7],
        ])
      : line([
          [0, y],
          [width, y],
        ]);
  const [bar, length] = [height - 12, `${Number(gridStep(scale).toPrecision(1))} m`];
  const elements = [
    svg("path.rules", { d: rules.join("") }),
    svg("path.origin", { d: origin }),
    svg("path.bar", {
      d: line([
        [12, bar - 5],
        [12, bar],
        [12 + cell, bar],
        [12 + cell, bar - 5],
      ]),
    }),
    svg("text.scale", { x: 18 + cell, y: bar }, length),
    svg("text.note", { x: width - 12, y: bar }, side.note),
  ];
  return {
    elements,
    boxes: [
      [0, bar - 14, 22 + cell + measure(length), height],
      [width - 14 - measure(side.note), bar - 14, width, height],
    ],
  };
}

function labelElements({ text, kind, at, box: [left, top, right, bottom], hasLeader }) {
  const nearest = [Math.min(Math.max(at[0], left), right), Math.min(Math.max(at[1], top), bottom)];
  return [
    hasLeader && svg("path.leader", { d: line([at, nearest]) }),
    svg("text.label", { class: kind, x: (left + 2).toFixed(1), y: (top + 0.76 * LABEL_HEIGHT).toFixed(1) }, text),
  ];
}

export function planView(side, onChange) {
  const layers = [svg("g"), svg("g"), svg("g"), svg("g")];
  const [view, memory] = [svg("svg.plan", { role: "img" }, layers), new Map()];
  const size = () => [view.clientWidth, view.clientHeight];
  const direction = (vector) => side.axes.map(([axis, sign]) => sign * vector[axis]);
  const scaleFor = ({ low, high }) =>
    Math.max(
      1e-9,
      Math.min(...side.axes.map(([axis], index) => (size()[index] - 2 * MARGIN) / (high[axis] - low[axis]))),
    );

  function draw({ screens, loudspeakers }, things, { low, high }, scale) {
    const area = size();
    if (!area[0]) return;
    const middle = direction(low.map((part, axis) => (part + high[axis]) / 2));
    const flat = (point) => direction(point).map((part, index) => area[index] / 2 + (part - middle[index]) * scale);
    const { elements, boxes } = backdrop(area, flat([0, 0, 0]), scale, side);
    const panels = screens.map((screen) => screenMark(screen, flat));
    const speakers = loudspeakers.map((speaker) => loudspeakerMark(speaker, flat));
    const moving = things.filter(({ pose }) => pose).map((thing) => trackedMark(thing, flat, direction));

    const outwards = ({ label }) => ({ outwards: label.at.map((part, index) => part - area[index] / 2), ...label });
    const wanted = [
      ...merged([...panels, ...speakers].map(outwards)),
      ...moving.slice(0, MOST_LABELS).map(({ label }) => label),
    ];
    const obstacles = [...speakers, ...moving].flatMap(({ label, tip }) => [
      boxAbout(label.at, label.radius),
      ...(tip ? [boxAbout(tip, 4)] : []),
    ]);
    const edges = panels.flatMap(({ covers = [] }) => covers.map((point) => boxAbout(point, 2)));
    const labels = placeLabels(wanted, [...boxes, ...obstacles, ...edges], area, measure, memory);

    view.ariaLabel = `The room from ${side.name}`;
    const contents = [
      elements,
      [...panels, ...speakers].map(({ element }) => element),
      moving.map(({ element }) => element).reverse(),
      labels.map(labelElements),
    ];
    layers.forEach((layer, index) => fill(layer, contents[index]));
  }

  function turn(now) {
    side = now;
    memory.clear();
    onChange();
  }

  const observer = new ResizeObserver(() => turn(side));
  observer.observe(view);
  onLeave(() => observer.disconnect());
  return Object.assign(view, { draw, scaleFor, turn });
}
