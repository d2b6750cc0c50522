// Rotations as people type them.

import { rotate } from "../camera/poses.js";

const DEGREES = 180 / Math.PI;

/** Yaw, pitch and roll in degrees, of a quaternion or of those angles by name. */
export function degreesOf(rotation) {
  if (!Array.isArray(rotation)) return [rotation.yaw ?? 0, rotation.pitch ?? 0, rotation.roll ?? 0];
  const [right, up, back] = [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ].map((axis) => rotate(rotation, axis));
  const level = Math.hypot(back[0], back[2]);
  // Straight up or down, yaw and roll turn about the same axis.
  const [yaw, roll] =
    level < 1e-5 ? [Math.atan2(-right[2], right[0]), 0] : [Math.atan2(back[0], back[2]), Math.atan2(right[1], up[1])];
  return [yaw, Math.atan2(-back[1], level), roll].map((angle) => angle * DEGREES);
}
