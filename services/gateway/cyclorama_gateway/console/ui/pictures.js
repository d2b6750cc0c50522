// Live pictures, which are asked for only while they are in view, and no larger than they are shown.

import { onLeave, path, watch } from "../api.js";
import { el } from "./elements.js";
import { sentence } from "./format.js";

const WIDTHS = [160, 320, 480, 640, 960, 1280, 1920]; // few, so that browsers can share pictures

/**
 * Shows the picture at a path of the API. `show(path)` changes it, and null stops it. `image` is its `img`.
 * A `width` is added unless the path has one. It takes the picture's shape, unless given a `ratio`.
 */
export function pictureView(source, { label, every = 0.05, ratio, waiting = "Waiting for the picture…" } = {}) {
  const [image, note] = [el("img", { alt: label, draggable: "false" }), el("p", waiting)];
  const view = el("div.picture", { style: ratio ? { "--ratio": ratio } : null }, image, note);
  let [inView, watching] = [false, null];

  async function draw(blob) {
    const before = image.src;
    image.src = URL.createObjectURL(blob);
    await image.decode().catch(() => {}); // it is refused if another picture has come meanwhile
    URL.revokeObjectURL(before);
    note.textContent = "";
    if (!ratio && image.naturalWidth) view.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  }

  function sized() {
    if (/[?&]width=/.test(source)) return source;
    const width = WIDTHS.find((one) => one >= view.clientWidth) ?? WIDTHS.at(-1);
    return `${source}${source.includes("?") ? "&" : "?"}width=${width}`;
  }

  function refresh() {
    if (!inView || !source) {
      watching?.();
      watching = null;
    } else if (watching) {
      watching.change(sized());
    } else {
      watching = watch(sized(), draw, every, { onError: (error) => (note.textContent = sentence(error.message)) });
    }
  }

  const sight = new IntersectionObserver((entries) => {
    inView = entries.at(-1).isIntersecting;
    refresh();
  });
  const size = new ResizeObserver(refresh);
  for (const observer of [sight, size]) observer.observe(view);
  onLeave(() => {
    for (const observer of [sight, size]) observer.disconnect();
    inView = false;
    URL.revokeObjectURL(image.src);
  });

  function show(now) {
    source = now;
    refresh();
  }

  return Object.assign(view, { image, show });
}

export const screenPath = (name, eye = "left") => path`/screens/${name}/image.jpg?eye=${eye}`;

export const screenView = (name, { eye, ...options } = {}) =>
  pictureView(screenPath(name, eye), { label: `What the screen ${name} shows`, ...options });
