// Where the camera stands to show a body. A person's own body walks about within its entity, so it goes by the joints.

import { add, anglesOf, between, facing, rotate, times } from "../../camera/poses.js";

export const STANDS = [
  ["front", "Front"],
  ["side", "Side"],
  ["back", "Back"],
  ["face", "Face"],
];
const TURNS = { front: Math.PI, side: Math.PI / 2, back: 0, face: Math.PI };
const FIELDS_OF_VIEW = { face: 35, whole: 65 }; // wide, so that the camera stays inside a small room
const SLACK = 0.12; // of the picture's height: how far the body may stray before the camera goes with it

/** The joint that it looks at, the point there, and the height of what it takes in. */
function subjectOf({ height, joints }, stand) {
  const [joint, lift, span] = stand === "face" ? [joints.head, 0.03, 0.35] : [joints.hips, -0.02, 1.3];
  return { joint, point: add(joint.position, [0, lift * height, 0]), span: span * height };
}

export function placeCamera(rig, name, body, stand) {
  const { joint, point, span } = subjectOf(body, stand);
  const rotation = facing(anglesOf(joint.rotation)[0] + TURNS[stand], 0);
  const degrees = FIELDS_OF_VIEW[stand] ?? FIELDS_OF_VIEW.whole;
  const distance = span / 2 / Math.tan((degrees * Math.PI) / 360);
  rig.orbit = point;
  rig.set({ follow: name, position: add(point, rotate(rotation, [0, 0, distance])), rotation, field_of_view: degrees });
}

export function keepUp(rig, name, body, stand) {
  const { point, span } = subjectOf(body, stand);
  const stray = between(rig.orbit, point);
  const excess = 1 - (SLACK * span) / Math.hypot(...stray);
  if (excess <= 0 || rig.viewpoint?.follow !== name) return;
  rig.orbit = add(rig.orbit, times(stray, excess));
  rig.set({ ...rig.viewpoint, position: add(rig.viewpoint.position, times(stray, excess)) });
}
