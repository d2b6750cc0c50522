// Passes the keys and mouse over a picture to the desktop simulator.

import { call, onLeave, path } from "./api.js";

const MOUSE = { 0: "mouse-left", 2: "mouse-right" };
const KEYS = /^(?:Key([WASDQE])|Digit([1-4])|Arrow(\w+)|(Space))$/;

export function steer(image, device) {
  const held = new Set();
  const waiting = [];
  let cursor = [0.5, 0.5];

  // One request at a time keeps the order. Cursor moves merge; presses never do.
  async function send(onlyMoved) {
    if (onlyMoved && waiting.length > 1 && waiting.at(-1).onlyMoved) waiting.pop();
    if (waiting.push({ onlyMoved, input: { held: [...held], cursor } }) > 1) return;
    for (; waiting.length; waiting.shift()) {
      await call("POST", path`/devices/${device}/input`, waiting[0].input, { keepalive: true }).catch(() => {});
    }
  }

  function press(name, down) {
    if (!name || held.has(name) === down) return;
    down ? held.add(name) : held.delete(name);
    send(false);
  }

  function key(event) {
    const name = KEYS.exec(event.code)?.slice(1).find(Boolean).toLowerCase();
    if (name) event.preventDefault();
    press(name, event.type === "keydown");
  }

  function letGo() {
    if (!held.size) return;
    held.clear();
    send(false);
  }

  image.tabIndex = 0;
  image.draggable = false;
  image.onkeydown = image.onkeyup = key;
  image.onblur = letGo;
  addEventListener("pagehide", letGo);
  image.oncontextmenu = (event) => event.preventDefault();
  image.onmousedown = (event) => press(MOUSE[event.button], true);
  addEventListener("mouseup", (event) => press(MOUSE[event.button], false));
  image.onmousemove = (event) => {
    cursor = [event.offsetX / image.clientWidth, 1 - event.offsetY / image.clientHeight];
    if (document.activeElement === image) send(true);
  };
}
