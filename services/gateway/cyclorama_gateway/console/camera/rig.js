// One browser's camera: its viewpoint, and the ways to change that. The lab keeps nothing of it.

import { get, path } from "../api.js";
import { UNMOVED, add, behind, between, framing, into, outOf, rotate, times, turned } from "./poses.js";

const TURN_RATE = 1.2; // radians a second
const ORBIT_RATE = 3.5; // radians for a drag of the picture's height
const USUAL = { follow: null, position: UNMOVED.position, rotation: UNMOVED.rotation, field_of_view: 60 };
const LOOKS_OUT = /\.(head|camera)$/;

/** It sends "move" when it is flown or told to go somewhere, and "change" for that and when it is `set`. */
export class Rig extends EventTarget {
  viewpoint = null;
  /** Metres a second. Dragging and the wheel go by it too. */
  speed = 2;

  constructor(of, orbit) {
    super();
    Object.assign(this, { of, orbit });
  }

  set(viewpoint) {
    this.viewpoint = viewpoint && { ...USUAL, ...viewpoint };
    this.dispatchEvent(new Event("change"));
  }

  move(changes) {
    this.set({ ...this.viewpoint, ...changes });
    this.dispatchEvent(new Event("move"));
  }

  /** The path of its picture. With no viewpoint, that is from the eyes. */
  picture(kind) {
    if (!this.viewpoint) return `/camera/image.${kind}?of=${this.of}`;
    const { follow, position, rotation, field_of_view } = this.viewpoint;
    const short = (numbers) => numbers.map((number) => Number(number.toFixed(5))).join();
    const place = `&position=${short(position)}&rotation=${short(rotation)}&field_of_view=${field_of_view}`;
    return path`/camera/image.${kind}?of=${this.of}&follow=${follow ?? ""}` + place;
  }

  entities = (containing = "") => get(path`/camera/entities?of=${this.of}&containing=${containing}`);
  entity = async (name) => (name ? get(path`/camera/entities/${name}?of=${this.of}`) : UNMOVED);

  /** If what it follows is gone, its pose is taken as being in the world. */
  async inWorld() {
    const viewpoint = this.viewpoint ?? { ...USUAL, follow: (await this.entities()).eyes };
    const gone = (error) => (error.status === 404 ? UNMOVED : Promise.reject(error));
    return outOf(await this.entity(viewpoint.follow).catch(gone), viewpoint);
  }

  async toEyes() {
    this.#lookOutOf((await this.entities()).eyes);
  }

  /** It then travels with the participant's room, but not with their head. */
  async toBehind() {
    const head = await this.entity((await this.entities()).eyes);
    await this.#goTo(behind(head), head.parent);
  }

  /** Shows all of an entity, and is carried by it from then on. */
  async jumpTo(name) {
    const [entity, here] = await Promise.all([this.entity(name), this.inWorld()]);
    const pose = framing(entity, here.position, (this.viewpoint ?? USUAL).field_of_view);
    this.orbit &&= into(entity, { ...UNMOVED, position: entity.centre }).position;
    this.move({ follow: name, ...into(entity, pose) });
  }

  /** It looks out of a head or a camera, stays where it is in a room or the world, and looks at anything else. */
  async follow(name) {
    if (LOOKS_OUT.test(name)) this.#lookOutOf(name);
    else if (!name || name.endsWith(".room")) await this.#goTo(await this.inWorld(), name || null);
    else await this.jumpTo(name);
  }

  #lookOutOf(follow) {
    this.orbit = null;
    this.move({ follow, position: USUAL.position, rotation: USUAL.rotation });
  }

  async #goTo(pose, follow) {
    const frame = await this.entity(follow);
    if (follow !== this.viewpoint?.follow) this.orbit = null;
    this.move({ follow, ...into(frame, pose) });
  }

  /** How far off the things are that a drag should keep under the finger. */
  get #reach() {
    return this.orbit ? Math.hypot(...between(this.viewpoint.position, this.orbit)) : 2 * this.speed;
  }

  get #pictureHeight() {
    return 2 * Math.tan((this.viewpoint.field_of_view * Math.PI) / 360);
  }

  #shift(step, carriesOrbit) {
    if (carriesOrbit) this.orbit &&= add(this.orbit, step);
    this.move({ position: add(this.viewpoint.position, step) });
  }

  steer([right, up, back, left, look]) {
    const along = (step) => times(rotate(this.viewpoint.rotation, step), this.speed);
    if (left || look) this.move(turned(this.viewpoint, TURN_RATE * left, TURN_RATE * look, this.orbit));
    else this.#shift(add(along([right, 0, back]), [0, up * this.speed, 0]), !back);
  }

  drag(right, up) {
    const rate = this.orbit ? -ORBIT_RATE : this.#pictureHeight;
    this.move(turned(this.viewpoint, rate * right, -rate * up, this.orbit));
  }

  slide(right, up) {
    this.#shift(rotate(this.viewpoint.rotation, times([right, up, 0], -this.#reach * this.#pictureHeight)), true);
  }

  advance(growth) {
    const share = this.orbit ? 1 - Math.exp(-growth) : growth; // it never passes what it orbits
    this.#shift(rotate(this.viewpoint.rotation, [0, 0, -this.#reach * share]), false);
  }
}
