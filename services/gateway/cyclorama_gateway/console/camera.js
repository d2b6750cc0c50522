// A live picture of the lab or the replay, from a camera that can be flown.

import { download } from "./api.js";
import { visitSignal } from "./api/visit.js";
import { takeFlying } from "./camera/flying.js";
import { Rig } from "./camera/rig.js";
import { ask, button, el, field, loadStyle, pictureView, select } from "./ui.js";

const EVERY_S = 1 / 30;
const TELL_MS = 100;
const OWN_MS = 1000;
const OTHER = "*"; // no entity has this name

/** Calls `work` now or within `ms`, and at most once in that time. */
function paced(work, ms) {
  let [isResting, isDue] = [false, false];
  return function run() {
    if ((isDue = isResting)) return;
    isResting = true;
    setTimeout(() => {
      isResting = false;
      if (isDue) run();
    }, ms);
    work();
  };
}

function followChoice(rig) {
  let listed = { names: [], count: 0 };
  const choice = select([], async (name) => {
    choice.blur();
    show();
    if (name !== OTHER) await rig.follow(name);
    else await ask("Follow", "The entity's name", { accept: "Follow", submit: (typed) => rig.entity(typed).then(() => rig.follow(typed)) });
  });

  function show() {
    const now = rig.viewpoint?.follow ?? "";
    const more = listed.count > listed.names.length ? [[OTHER, "Another…"]] : [];
    choice.offer([["", "Nothing"], ...new Set([...listed.names, now].filter(Boolean)), ...more]);
    choice.value = now;
  }

  async function refresh() {
    listed = await rig.entities().catch(() => listed); // the picture says what is wrong
    show();
  }

  rig.addEventListener("change", show);
  choice.onpointerenter = choice.onfocus = refresh;
  show();
  return Object.assign(choice, { refresh });
}

/**
 * `of` is "live" or "replay". With no `viewpoint` it starts behind the participant, and with null at their eyes.
 * `onMove` is told where it has been flown to. `orbit` is a point, relative to what it follows, to turn about.
 * `size` is a width and a height in pixels, for a picture that is not 16:9.
 */
export function cameraView({ of = "live", viewpoint, onMove, orbit = null, size, signal = visitSignal() } = {}) {
  loadStyle("camera/view.css");
  const rig = new Rig(of, orbit);
  const [label, waiting] = ["What the camera sees", "Starting the camera, which takes a few seconds…"];
  const picture = pictureView(null, { label, waiting, every: EVERY_S, ratio: size?.join(" / ") ?? "16 / 9" });
  const choice = followChoice(rig);
  let [start, movedAt] = [viewpoint === undefined ? () => rig.toBehind() : null, -Infinity];

  // While the camera cannot be placed, the plain picture says why. Its first arrival is the time to try again.
  async function settle() {
    if (rig.viewpoint) return;
    try {
      if (start) await start();
      else {
        const { eyes } = await rig.entities();
        if (!rig.viewpoint) rig.set({ follow: eyes });
      }
      start = null;
    } catch {
      show();
      picture.image.addEventListener("load", settle, { once: true });
    }
  }

  const sized = size ? `&width=${size[0]}&height=${size[1]}` : "";
  const show = () => picture.show(signal.aborted ? null : rig.picture("jpg") + sized);
  const tell = paced(() => signal.aborted || onMove?.(rig.viewpoint), TELL_MS);
  signal.addEventListener("abort", show);
  rig.addEventListener("change", () => (rig.viewpoint ? show() : settle()));
  rig.addEventListener("move", () => {
    movedAt = performance.now();
    tell();
  });
  picture.image.addEventListener("load", choice.refresh, { once: true });
  const moves = ["steer", "drag", "slide", "advance"].map((name) => [name, (...by) => rig.viewpoint && rig[name](...by)]);
  takeFlying(picture.image, Object.fromEntries(moves), signal);
  picture.image.role = "application"; // so that a screen reader passes the keys on
  picture.image.ariaDescription = "W, A, S and D fly, Q and E go down and up, and the arrows turn.";
  rig.set(viewpoint ?? null);

  const saveStill = () => download(`${rig.picture("png")}&width=1920&smooth=true`, `${of}-${new Date().toISOString().slice(0, 19).replaceAll(":", ".")}.png`);
  const bar = el(
    "div.row",
    field("Follow", choice),
    button("Eyes", () => rig.toEyes(), { title: "See what the participant sees" }),
    button("Behind", () => rig.toBehind(), { title: "Look over the participant's shoulder" }),
    button("Save a still", saveStill, { kind: "push", icon: "download" }),
  );

  return {
    element: el("div.camera-view", picture, bar),
    rig,
    get viewpoint() {
      return rig.viewpoint;
    },
    /** While it is being flown, this is only the lab's echo of where it was, and is ignored. */
    set viewpoint(now) {
      if (performance.now() > movedAt + OWN_MS) rig.set(now);
    },
  };
}
