// One transform of a bone, as sliders.

import { el, setValue } from "../../ui.js";
import { degreesOf } from "../../ui/angles.js";

const SIZE = { min: 25, max: 250, step: 1, unit: "%" };
const SHIFT = { min: -20, max: 20, step: 0.1, unit: "cm" };
const TURN = { min: -90, max: 90, step: 1, unit: "°" };
const GROUPS = {
  Size: [SIZE, ["all", "x", "y", "z"]],
  Shift: [SHIFT, ["x", "y", "z"]],
  Turn: [TURN, ["yaw", "pitch", "roll"]],
};

const tidy = (number) => Number(number.toFixed(5)) + 0;

function numbersOf({ scale = 1, position = [0, 0, 0], rotation = {} } = {}) {
  const sides = Array.isArray(scale) ? scale : [scale, scale, scale];
  return {
    Size: sides.map((side) => 100 * side),
    Shift: position.map((part) => 100 * part),
    Turn: degreesOf(rotation),
  };
}

/** Null if it changes nothing. */
function adjustmentOf({ Size, Shift, Turn }) {
  const [sides, position, [yaw, pitch, roll]] = [
    Size.map((side) => tidy(side / 100)),
    Shift.map((part) => tidy(part / 100)),
    Turn.map(tidy),
  ];
  const adjustment = {
    ...(sides.some((side) => side !== 1) && { scale: new Set(sides).size === 1 ? sides[0] : sides }),
    ...(position.some(Boolean) && { position }),
    ...((yaw || pitch || roll) && { rotation: { yaw, pitch, roll } }),
  };
  return Object.keys(adjustment).length ? adjustment : null;
}

/** The same for the other side of the body. */
export function mirrored(adjustment) {
  const {
    Size,
    Shift: [x, y, z],
    Turn: [yaw, pitch, roll],
  } = numbersOf(adjustment ?? undefined);
  return adjustmentOf({ Size, Shift: [-x, y, z], Turn: [-yaw, pitch, -roll] });
}

/** `show(adjustment)` sets them. */
export function adjustmentSliders(onChange) {
  let numbers = numbersOf();
  const overall = () => Math.cbrt(numbers.Size.reduce((product, side) => product * side));

  function slider(group, part, { unit, ...range }) {
    const index = GROUPS[group][1].filter((each) => each !== "all").indexOf(part);
    const label = `${group} ${part}`;
    const track = el("input", {
      type: "range",
      ...range,
      "aria-label": label,
      oninput: () => set(track.valueAsNumber),
    });
    const typed = el("input", {
      type: "number",
      step: "any",
      "aria-label": `${label} in ${unit}`,
      onchange: () => set(typed.valueAsNumber),
    });

    function set(value) {
      if (!Number.isFinite(value) || (group === "Size" && value <= 0)) return void (typed.value = now());
      if (part === "all") numbers.Size = numbers.Size.map((side) => (side * value) / overall());
      else numbers[group][index] = value;
      draw();
      onChange(adjustmentOf(numbers));
    }

    const now = () => Number((part === "all" ? overall() : numbers[group][index]).toFixed(1));
    const update = () => [track, typed].forEach((control) => setValue(control, now()));
    return Object.assign(el("div.slider", el("span.quiet", part), track, typed, el("span.quiet", unit)), { update });
  }

  const groups = Object.entries(GROUPS).map(([group, [range, parts]]) => [
    group,
    parts.map((part) => slider(group, part, range)),
  ]);
  const draw = () => groups.forEach(([, sliders]) => sliders.forEach((each) => each.update()));
  const element = el(
    "div.sliders",
    groups.map(([group, sliders]) => el("div", el("h3", group), sliders)),
  );
  return Object.assign(element, { show: (adjustment) => ((numbers = numbersOf(adjustment)), draw()) });
}
