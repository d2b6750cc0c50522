// How each thing is drawn. `flat` takes a point in the room to pixels. Each gives its element, and its label.

import { rotate } from "../../camera/poses.js";
import { svg } from "../../ui.js";

const RADII = { head: 8, wand: 5, sensor: 4, skeleton: 4 };
const ARROW = 26;
const EDGE_ON = 6;
const MOST_STEPS = 100;

export const line = (points) => `M${points.map((point) => point.map((part) => part.toFixed(1))).join("L")}`;

const mean = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

/** Across its longest side, in pixels. */
function breadth([a, b, , d]) {
  const [u, v] = [b, d].map(([x, y]) => [x - a[0], y - a[1]]);
  return Math.abs(u[0] * v[1] - u[1] * v[0]) / Math.max(1, Math.hypot(...u), Math.hypot(...v));
}

/** Points all along a face that is seen from its edge. */
function along([a, b, c, d]) {
  const length = ([from, to]) => Math.hypot(to[0] - from[0], to[1] - from[1]);
  const [from, to] = length([a, c]) > length([b, d]) ? [a, c] : [b, d];
  const steps = Math.min(MOST_STEPS, Math.ceil(length([from, to]) / EDGE_ON)) || 1;
  return Array.from({ length: steps + 1 }, (_, step) =>
    from.map((part, axis) => part + ((to[axis] - part) * step) / steps),
  );
}

export function screenMark({ name, isDown, face, lines, dots }, flat) {
  const [corners, wires, spots] = [face.map(flat), lines.map((each) => each.map(flat)), dots.map(flat)];
  const isEdgeOn = corners.length > 0 && breadth(corners) < EDGE_ON;
  const element = svg(
    "g.screen",
    { class: isDown ? "down" : null, dataset: { name } },
    svg("title", name),
    corners.length > 0 && svg(isEdgeOn ? "path.edge" : "path.face", { d: `${line(corners)}Z` }),
    wires.length > 0 && svg("path.wires", { d: wires.map(line).join("") }),
    spots.length > 0 && svg("path.dots", { d: spots.map((spot) => `${line([spot])}h0`).join("") }),
  );
  const all = [corners, ...wires, spots].flat();
  const top = Math.min(...all.map(([, y]) => y));
  const label = { kind: isDown ? "screen down" : "screen", text: name, radius: 4 };
  if (isEdgeOn) return { element, covers: along(corners), label: { ...label, at: mean(corners) } };
  if (corners.length) return { element, label: { ...label, at: [mean(corners)[0], top + EDGE_ON], outwards: [0, 1] } };
  return { element, label: { ...label, at: mean(all.filter(([, y]) => y < top + 1)), outwards: [0, -1] } };
}

export function loudspeakerMark({ name, channel, role, position }, flat) {
  const [x, y] = flat(position);
  const shape =
    role === "main"
      ? [
          [x, y - 6],
          [x + 6, y],
          [x, y + 6],
          [x - 6, y],
        ]
      : [
          [x - 5, y - 5],
          [x + 5, y - 5],
          [x + 5, y + 5],
          [x - 5, y + 5],
        ];
  const element = svg(
    "path.loudspeaker",
    { class: role === "main" ? null : "low", d: `${line(shape)}Z`, dataset: { name } },
    svg("title", name),
  );
  return { element, label: { kind: "loudspeaker", text: String(channel), at: [x, y], radius: 6 } };
}

/** It is shorter the more that it points into the picture. */
function arrow([x, y], [dx, dy]) {
  const [tip, share] = [[x + dx * ARROW, y + dy * ARROW], Math.hypot(dx, dy)];
  const barb = (side) => [tip[0] - (6 * dx + side * 4 * dy) / share, tip[1] - (6 * dy - side * 4 * dx) / share];
  return { tip, d: share > 0.35 ? line([[x, y], tip]) + line([barb(1), tip, barb(-1)]) : "" };
}

export function trackedMark({ name, kind, pose, bones, state }, flat, direction) {
  const [at, radius, isLost] = [flat(pose.position), RADII[kind], state === "lost" || state === "not seen"];
  const ahead = direction(rotate(pose.rotation, [0, 0, -1]));
  const pointer = arrow(at, ahead);
  const element = svg(
    "g.tracked",
    { class: `${kind} ${isLost ? "lost" : ""}`, dataset: { name } },
    svg("path", { d: bones ? bones.map((bone) => line(bone.map(flat))).join("") : pointer.d }),
    svg("circle", { cx: at[0].toFixed(1), cy: at[1].toFixed(1), r: radius }),
  );
  const text = isLost ? `${name} (${state})` : name;
  return {
    element,
    tip: !bones && pointer.tip,
    label: { kind: isLost ? "lost" : kind, text, at, radius, outwards: ahead.map((part) => -part) },
  };
}
