// The box that the plan shows. It only grows, and in steps, so that the plan stands still while people move.

const STEP_M = 0.5;
const FURTHEST_STRAY_M = 15; // beyond the fixtures; a device in the wrong units must not shrink the room to a dot

export class Extent {
  low = [-1, 0, -1];
  high = [1, 2, 1];
  #reach = 0;

  #add(point) {
    point.forEach((part, axis) => {
      this.low[axis] = Math.min(this.low[axis], Math.floor(part / STEP_M + 0.1) * STEP_M);
      this.high[axis] = Math.max(this.high[axis], Math.ceil(part / STEP_M - 0.1) * STEP_M);
    });
  }

  cover({ screens, loudspeakers }, things) {
    const pointsOf = (isCarried) =>
      screens
        .filter((screen) => screen.isCarried === isCarried)
        .flatMap(({ face, lines, dots }) => [face, ...lines, dots].flat());
    for (const point of [...pointsOf(false), ...loudspeakers.map(({ position }) => position)]) {
      this.#add(point);
      this.#reach = Math.max(this.#reach, Math.hypot(...point));
    }
    for (const point of [...pointsOf(true), ...things.flatMap(({ pose }) => (pose ? [pose.position] : []))]) {
      if (Math.hypot(...point) < this.#reach + FURTHEST_STRAY_M) this.#add(point);
    }
  }
}
