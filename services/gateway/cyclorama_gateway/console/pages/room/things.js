// What is in the room now, in the room's own axes.

import { add, rotate } from "../../camera/poses.js";
import { sensorState } from "../common/values.js";

const PARTS = ["head", "wand"];

const carry = ({ position, rotation }, point) => add(position, rotate(rotation, point));

/** The entities whose poses the plan needs. */
export function carriersOf(site, shapes) {
  const worn = Object.keys(site.participants).flatMap((person) => PARTS.map((part) => `${person}.${part}`));
  return [...new Set([...worn, ...Object.values(shapes).flatMap((shape) => shape.carried_by)])];
}

/** A screen that is carried is left out until its carrier's pose is known. */
export function fixturesOf(site, shapes, { poses, screens }) {
  const known = Object.entries(shapes).filter(([, shape]) => shape.carried_by.every((name) => poses[name]));
  return {
    screens: known.map(([name, { carried_by: carriers, face, lines, dots }]) => {
      const placed = (points) =>
        points.map((point) => carriers.reduce((at, carrier) => carry(poses[carrier], at), point));
      const isDown = (screens[name]?.state ?? "running") !== "running";
      return {
        name,
        isDown,
        isCarried: carriers.length > 0,
        face: placed(face),
        lines: lines.map(placed),
        dots: placed(dots),
      };
    }),
    loudspeakers: Object.entries(site.loudspeakers).map(([name, speaker]) => ({ name, ...speaker })),
  };
}

function* people(site, { poses, sensors, worn }) {
  for (const person of Object.keys(site.participants)) {
    for (const kind of PARTS) {
      const name = `${person}.${kind}`;
      const sensor = worn[name]?.sensor;
      if (sensor || kind === "head")
        yield { name, kind, sensor, pose: poses[name], state: sensor ? sensorState(sensors[sensor]) : "no sensor" };
    }
  }
}

function skeleton([name, joints]) {
  const seen = Object.values(joints).filter((joint) => joint.age != null);
  const bones = seen
    .filter(({ parent }) => joints[parent]?.age != null)
    .map(({ parent, position }) => [joints[parent].position, position]);
  return {
    name,
    kind: "skeleton",
    pose: seen[0],
    bones,
    state: sensorState(seen.find((joint) => joint.tracked) ?? seen[0]),
  };
}

/** Heads and wands, skeletons, and then the other sensors. One that has never been seen has no `pose`. */
export function trackedThings(site, live) {
  const joints = Object.entries(live.skeletons).flatMap(([name, own]) =>
    Object.keys(own).map((joint) => `${name}_${joint}`),
  );
  const taken = new Set([...joints, ...Object.values(live.worn).map(({ sensor }) => sensor)]);
  const others = Object.entries(live.sensors).filter(([name]) => !taken.has(name));
  return [
    ...people(site, live),
    ...Object.entries(live.skeletons).map(skeleton),
    ...others.map(([name, sensor]) => ({
      name,
      kind: "sensor",
      pose: sensor.age == null ? null : sensor,
      state: sensorState(sensor),
    })),
  ];
}
