// Passes the keys and pointer over a picture to the desktop simulator.

import { onLeave, path, post } from "./api.js";
import { visitSignal } from "./api/visit.js";
import { el } from "./ui.js";

const MOUSE = { 0: "mouse-left", 2: "mouse-right" };
const KEYS = /^(?:Key([WASDQE])|Digit([1-4])|Arrow(\w+)|(Space))$/;
const PAD = { a: "Turn left", w: "Forward", s: "Back", d: "Turn right", space: "Button 1" };

function sender(device) {
  const waiting = [];
  // One request at a time keeps the order. Cursor moves merge; presses never do.
  return async (input, onlyMoved) => {
    if (onlyMoved && waiting.length > 1 && waiting.at(-1).onlyMoved) waiting.pop();
    if (waiting.push({ onlyMoved, input }) > 1) return;
    for (; waiting.length; waiting.shift()) {
      await post(path`/devices/${device}/input`, waiting[0].input, { keepalive: true }).catch(() => {});
    }
  };
}

/** Returns what says how to steer, with buttons in place of the keys on a touch screen. */
export function steer(image, device) {
  const [held, send, signal] = [new Set(), sender(device), visitSignal()];
  let cursor = [0.5, 0.5];
  const tell = (onlyMoved) => send({ held: [...held], cursor }, onlyMoved);

  function press(name, down) {
    if (!name || held.has(name) === down) return;
    down ? held.add(name) : held.delete(name);
    tell(false);
  }

  function key(event) {
    const down = event.type === "keydown";
    if (down && (event.ctrlKey || event.metaKey || event.altKey)) return;
    const name = KEYS.exec(event.code)?.slice(1).find(Boolean).toLowerCase();
    if (name) event.preventDefault();
    press(name, down);
  }

  function letGo() {
    if (!held.size) return;
    held.clear();
    tell(false);
  }

  function padButton([name, label]) {
    const release = () => press(name, false);
    const handlers = { onpointerdown: () => press(name, true), onpointerup: release, onpointerleave: release };
    return el("button", { type: "button", tabindex: -1, oncontextmenu: (event) => event.preventDefault(), ...handlers }, label);
  }

  image.tabIndex = 0;
  image.onkeydown = image.onkeyup = key;
  image.onblur = letGo;
  onLeave(letGo);
  addEventListener("pagehide", letGo, { signal });
  image.oncontextmenu = (event) => event.preventDefault();
  image.onmousedown = (event) => press(MOUSE[event.button], true);
  addEventListener("mouseup", (event) => press(MOUSE[event.button], false), { signal });
  image.onmousemove = (event) => {
    cursor = [event.offsetX / image.clientWidth, 1 - event.offsetY / image.clientHeight];
    if (document.activeElement === image) tell(true);
  };

  const [w, s, a, d, space] = ["W", "S", "A", "D", "Space"].map((name) => el("kbd", name));
  const keys = ["Click the picture to steer. ", w, " ", s, " fly where the cursor points, ", a, " ", d, " turn, "];
  const hint = el("p.quiet.small", keys, "a right-drag looks around, and ", space, " is button 1.");
  return el("div.steering", hint, el("div.row", Object.entries(PAD).map(padButton)));
}
