// Lays the graph out from left to right, in columns. A wire that skips a column has a lane of its own there, so it runs behind no node.

import { feeders, reached, readersIn } from "./graph.js";

export const SIZES = { width: 184, head: 42, row: 26, foot: 5 };
const GAP_ACROSS = 48;
const GAP_DOWN = 12;
const LANE = 2;
const SWEEPS = 4;

const mean = (numbers) => numbers.reduce((sum, each) => sum + each, 0) / numbers.length;
const rowMiddle = (row) => SIZES.head + (row + 0.5) * SIZES.row;

/** The parts of the graph that have nothing to do with each other. */
export function islandsOf(nodes) {
  const [readers, islands, seen] = [readersIn(nodes), [], new Set()];
  for (const node of nodes) {
    if (seen.has(node)) continue;
    const island = reached([node], (each) => [...feeders(each), ...readers(each)]);
    for (const member of island) seen.add(member);
    islands.push(nodes.filter((each) => island.has(each)));
  }
  return islands;
}

/** Each node is as near to its first reader as it can be, and what is written is in the last column. */
function columnsOf(nodes) {
  const [readers, fromEnd] = [readersIn(nodes), new Map()];
  function distance(node) {
    if (!fromEnd.has(node)) {
      fromEnd.set(node, 0); // a loop of processors cannot run, but a stored one must still be drawn
      fromEnd.set(node, Math.max(0, ...readers(node).map((reader) => distance(reader) + 1)));
    }
    return fromEnd.get(node);
  }
  const last = Math.max(...nodes.map(distance));
  return new Map(nodes.map((node) => [node, last - distance(node)]));
}

/** Boxes for the nodes and the lanes, and each wire as the stops that it passes. Wires from one output share their lanes. */
function boxesOf(nodes) {
  const columns = columnsOf(nodes);
  const box = (column, height, node) => ({ column, height, node, top: 0, before: [], after: [] });
  const boxes = new Map(
    nodes.map((node) => [
      node,
      box(columns.get(node), SIZES.head + SIZES.row * (node.inputs.length + node.outputs.length) + SIZES.foot, node),
    ]),
  );
  const lanes = new Map();

  function lane({ from, port }, column) {
    const key = `${column} ${port} ${from.id}`;
    if (!lanes.has(key)) lanes.set(key, box(column, LANE));
    return { box: lanes.get(key), offset: LANE / 2 };
  }

  const wires = nodes.flatMap((node) =>
    node.inputs.map((input, row) => {
      const [start, end] = [boxes.get(input.from), boxes.get(node)];
      const between = Array.from({ length: Math.max(0, end.column - start.column - 1) }, (_, step) =>
        lane(input, start.column + step + 1),
      );
      const stops = [
        { box: start, offset: rowMiddle(input.from.inputs.length + input.port) },
        ...between,
        { box: end, offset: rowMiddle(row) },
      ];
      stops.slice(1).forEach((stop, index) => {
        stops[index].box.after.push([stops[index].offset, stop]);
        stop.box.before.push([stop.offset, stops[index]]);
      });
      return { input, node, stops };
    }),
  );
  return { boxes: [...boxes.values(), ...lanes.values()], wires };
}

/** Puts each box level with its neighbours on one side. Those that would overlap move apart about their common middle. */
function settle(column, side) {
  const wish = (box) =>
    box[side].length ? mean(box[side].map(([offset, stop]) => stop.box.top + stop.offset - offset)) : box.top;
  const wishes = new Map(column.map((box) => [box, wish(box)]));
  const level = (box) =>
    box[side].length ? mean(box[side].map(([, stop]) => stop.box.top + stop.offset)) : box.top + box.height / 2;
  const levels = new Map(column.map((box) => [box, level(box)]));
  const runs = [];
  for (const box of column.sort((a, b) => levels.get(a) - levels.get(b))) {
    let run = { boxes: [box], top: wishes.get(box), height: box.height + GAP_DOWN };
    while (runs.length && runs.at(-1).top + runs.at(-1).height > run.top) {
      const above = runs.pop();
      const top =
        (above.top * above.boxes.length + (run.top - above.height) * run.boxes.length) /
        (above.boxes.length + run.boxes.length);
      run = { boxes: [...above.boxes, ...run.boxes], top, height: above.height + run.height };
    }
    runs.push(run);
  }
  for (const { boxes, top } of runs) boxes.reduce((at, box) => (box.top = at) + box.height + GAP_DOWN, top);
}

function pathOf(stops) {
  const ends = stops.map(({ box, offset }) => ({ left: box.left, right: box.left + SIZES.width, y: box.top + offset }));
  const steps = ends.slice(1).map(({ left, right, y }, index) => {
    const curve = `C${ends[index].right + GAP_ACROSS / 2} ${ends[index].y} ${left - GAP_ACROSS / 2} ${y} ${left} ${y}`;
    return index < ends.length - 2 ? `${curve}H${right}` : curve;
  });
  return `M${ends[0].right} ${ends[0].y}${steps.join("")}`;
}

/** One island's size, each node's `left` and `top`, and each wire's `path`. */
export function layOut(nodes) {
  const { boxes, wires } = boxesOf(nodes);
  const columns = Object.values(Object.groupBy(boxes, (box) => box.column));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of columns) settle(column, "before");
    for (const column of columns.toReversed()) settle(column, "after");
  }
  const highest = Math.min(...boxes.map(({ top }) => top));
  for (const box of boxes)
    Object.assign(box, { top: Math.round(box.top - highest), left: box.column * (SIZES.width + GAP_ACROSS) });
  return {
    width: Math.max(...boxes.map(({ left }) => left)) + SIZES.width,
    height: Math.max(...boxes.map(({ top, height }) => top + height)),
    places: boxes.filter(({ node }) => node),
    wires: wires.map(({ input, node, stops }) => ({ input, node, path: pathOf(stops) })),
  };
}
