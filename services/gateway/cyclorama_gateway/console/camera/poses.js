// Where a camera is, and how it moves. A pose has a `position`, a `rotation` and perhaps a `scale`.

export const UNMOVED = { position: [0, 0, 0], rotation: [0, 0, 0, 1], scale: 1 };
const STEEPEST = 1.55;

export const add = (a, b) => a.map((part, axis) => part + b[axis]);
export const times = (vector, factor) => vector.map((part) => part * factor);
export const between = (from, to) => add(to, times(from, -1));
const undone = ([x, y, z, w]) => [-x, -y, -z, w];

const multiply = ([ax, ay, az, aw], [bx, by, bz, bw]) => [
  aw * bx + ax * bw + ay * bz - az * by,
  aw * by - ax * bz + ay * bw + az * bx,
  aw * bz + ax * by - ay * bx + az * bw,
  aw * bw - ax * bx - ay * by - az * bz,
];

export const rotate = (rotation, vector) => multiply(multiply(rotation, [...vector, 0]), undone(rotation)).slice(0, 3);

/** Turns left by `yaw` and then looks up by `pitch`, in radians. */
export const facing = (yaw, pitch) =>
  multiply([0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)], [Math.sin(pitch / 2), 0, 0, Math.cos(pitch / 2)]);

export const anglesAlong = ([x, y, z]) => [Math.atan2(-x, -z), Math.atan2(y, Math.hypot(x, z))];
export const anglesOf = (rotation) => anglesAlong(rotate(rotation, [0, 0, -1]));

/** A pose that is relative to `frame`, in the world. */
export const outOf = (frame, pose) => ({
  position: add(frame.position, rotate(frame.rotation, times(pose.position, frame.scale))),
  rotation: multiply(frame.rotation, pose.rotation),
});

/** A pose in the world, relative to `frame`. */
export const into = (frame, pose) => ({
  position: times(rotate(undone(frame.rotation), between(frame.position, pose.position)), 1 / frame.scale),
  rotation: multiply(undone(frame.rotation), pose.rotation),
});

/** With the horizon level. Given a `pivot`, it swings about that instead of turning on the spot. */
export function turned(pose, left, up, pivot) {
  const [yaw, pitch] = anglesOf(pose.rotation);
  const rotation = facing(yaw + left, Math.max(-STEEPEST, Math.min(STEEPEST, pitch + up)));
  if (!pivot) return { position: pose.position, rotation };
  const arm = rotate(multiply(rotation, undone(pose.rotation)), between(pivot, pose.position));
  return { position: add(pivot, arm), rotation };
}

/** From above and behind a head, looking where it looks. */
export function behind(head) {
  const level = { ...head, rotation: facing(anglesOf(head.rotation)[0], 0) };
  return outOf(level, { position: [0.7, 0.7, 2.2], rotation: facing(0.12, -0.22) });
}

/** From a little above, on the side of `from`, and just far enough to see all of a sphere. */
export function framing({ centre, radius }, from, degrees) {
  const rotation = facing(anglesAlong(between(from, centre))[0], -0.3);
  const distance = (1.1 * radius) / Math.sin((degrees * Math.PI) / 360);
  return { position: add(centre, rotate(rotation, [0, 0, Math.max(distance, 0.1 + radius)])), rotation };
}
