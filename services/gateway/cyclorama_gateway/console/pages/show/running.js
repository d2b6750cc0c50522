// The running world's time, and saving, loading and resetting its scene.

import { download, post, put, watch } from "../../api.js";
import { onStatus } from "../../shell/status.js";
import { button, card, confirm, count, duration, el, fill, segments, toast } from "../../ui.js";

const SPEEDS = [[0.25, "¼×"], [0.5, "½×"], [1, "1×"], [2, "2×"], [4, "4×"]];

function timeControls() {
  let [rate, resumeAt] = [1, 1];
  const clock = el("output.clock", { "aria-label": "World time", "aria-live": "off" });
  const setRate = async (now) => show(await put("/time", { rate: now }));
  const pause = button("Pause", () => setRate(rate ? 0 : resumeAt), { icon: "pause", "aria-pressed": false });
  const speeds = segments("Speed", SPEEDS, null, setRate);

  function show(time) {
    rate = time.rate;
    resumeAt = rate || resumeAt;
    fill(clock, duration(time.seconds));
    pause.ariaPressed = String(!rate);
    speeds.choose(rate);
  }

  watch("/time", show, 0.25);
  return el("div.row", clock, pause, speeds);
}

async function load({ target }) {
  const [file] = target.files;
  target.value = ""; // so that the same file can be chosen again
  if (!file || !(await confirm(`Load ${file.name}?`, "It replaces the whole scene, for everyone in the room.", "Load"))) return;
  toast(`Loading ${file.name}…`, "info");
  const { entities } = await put("/scene", file);
  toast(`Loaded ${file.name}, with ${count(entities, "thing")}.`);
}

async function reset() {
  const effect = "Everything that has changed since it started is forgotten, and its script starts afresh.";
  if (!(await confirm("Reset the world?", effect, "Reset"))) return;
  await post("/scene/reset");
  toast("The world was reset.");
}

export function runningCard() {
  const name = el("strong");
  const chooser = el("input", { type: "file", accept: ".cyclorama,.zip", hidden: true, onchange: load });
  const scene = el(
    "div.row",
    button("Save scene", () => download("/scene", `${name.textContent}.cyclorama`), { icon: "download" }),
    button("Load scene", () => chooser.click(), { icon: "upload" }),
    button("Reset", reset, { icon: "restart", kind: "danger" }),
    chooser,
  );
  onStatus((status) => fill(name, status.world));
  return card({ title: "Now running", actions: name }, timeControls(), el("p.quiet.small", "Pausing stops the world's time. People can still look around."), scene);
}
