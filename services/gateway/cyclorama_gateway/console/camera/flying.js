// Turns keys, the mouse and fingers over a picture into moves of its camera.

const KEYS = {
  // By place on the keyboard. Each is right, up, back, turn left and look up.
  KeyW: [0, 0, -1, 0, 0],
  KeyS: [0, 0, 1, 0, 0],
  KeyA: [-1, 0, 0, 0, 0],
  KeyD: [1, 0, 0, 0, 0],
  KeyE: [0, 1, 0, 0, 0],
  KeyQ: [0, -1, 0, 0, 0],
  ArrowLeft: [0, 0, 0, 1, 0],
  ArrowRight: [0, 0, 0, -1, 0],
  ArrowUp: [0, 0, 0, 0, 1],
  ArrowDown: [0, 0, 0, 0, -1],
};
const HURRY = 4;
const TAP_S = 0.04; // so that the shortest press moves it
const LONGEST_STEP_S = 0.25;
const WHEEL_PIXELS = [1, 32, 600]; // by `deltaMode`

function takeKeys(surface, steer, signal) {
  const held = new Set();
  let [hurries, before] = [false, null];
  const push = (code, seconds) => steer(KEYS[code].map((part, axis) => part * seconds * (hurries && axis < 3 ? HURRY : 1)));

  function step() {
    const now = performance.now();
    for (const code of held) push(code, Math.min(LONGEST_STEP_S, (now - before) / 1000));
    before = held.size && !signal.aborted ? now : null;
    if (before !== null) requestAnimationFrame(step);
  }

  surface.onkeydown = (event) => {
    hurries = event.shiftKey;
    if (!(event.code in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation(); // the page may have uses of its own for the arrows
    if (held.has(event.code)) return;
    held.add(event.code);
    push(event.code, TAP_S);
    if (before === null) requestAnimationFrame(step);
    before ??= performance.now();
  };
  surface.onkeyup = (event) => {
    hurries = event.shiftKey;
    held.delete(event.code);
  };
  surface.onblur = () => held.clear();
}

function takePointers(surface, { drag, slide, advance }) {
  const down = new Map();
  const apart = ([a, b]) => Math.max(10, Math.hypot(a[0] - b[0], a[1] - b[1]));

  surface.onpointerdown = (event) => {
    surface.focus({ preventScroll: true });
    surface.setPointerCapture(event.pointerId);
    down.set(event.pointerId, [event.clientX, event.clientY]);
  };
  surface.onlostpointercapture = (event) => down.delete(event.pointerId);
  surface.oncontextmenu = (event) => event.preventDefault();
  surface.onpointermove = (event) => {
    if (!down.has(event.pointerId)) return;
    const [[x, y], before] = [down.get(event.pointerId), [...down.values()]];
    down.set(event.pointerId, [event.clientX, event.clientY]);
    const [right, up] = [event.clientX - x, y - event.clientY].map((pixels) => pixels / surface.clientHeight / down.size);
    if (down.size === 1 && event.buttons === 1 && !event.shiftKey) return drag(right, up);
    slide(right, up);
    if (down.size === 2) advance(Math.log(apart([...down.values()]) / apart(before)));
  };

  function wheel(event) {
    if (document.activeElement !== surface) return; // until it is clicked, the page scrolls past it
    event.preventDefault();
    advance((-event.deltaY * WHEEL_PIXELS[event.deltaMode]) / 700);
  }
  surface.addEventListener("wheel", wheel, { passive: false });
}

/**
 * `steer` is given the seconds for which each of the five axes was pushed. `drag` and `slide` are given right and
 * up, in heights of the picture. `advance` is given the logarithm of how much larger things should come to look.
 */
export function takeFlying(surface, moves, signal) {
  surface.tabIndex = 0;
  takeKeys(surface, moves.steer, signal);
  takePointers(surface, moves);
}
