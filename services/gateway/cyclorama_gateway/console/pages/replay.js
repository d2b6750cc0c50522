// Replays a recording, here and in the room. The lab has one replay, which every browser shares.

import { del, get, newestOnly, onLeave, patch, path, put, watch } from "../api.js";
import { cameraView } from "../camera.js";
import { listenButton } from "../listening.js";
import { button, card, duration, el, empty, field, fill, loadStyle, notice, select, sentence } from "../ui.js";
import { askToExport, exportsCard } from "./recordings/exports.js";
import { markerList } from "./replay/markers.js";
import { roomCard } from "./replay/room.js";
import { transport } from "./replay/transport.js";

export const styled = true;

function player(recording, first, signal) {
  let state = first;
  const control = async (changes) => update(await patch("/replay", changes));
  const steer = newestOnly((viewpoint) => state.room || control({ viewpoint })); // a room that is flown about makes people ill
  const view = cameraView({ of: "replay", viewpoint: first.viewpoint ?? undefined, onMove: steer, signal });
  const parts = [transport(recording, control, update), markerList(recording, control), roomCard(recording, control, view)];
  const [bar, markers, room] = parts;
  const fault = el("div", { hidden: true });

  function update(now) {
    state = now;
    for (const part of parts) part.update(now);
    fill(fault, now.fault && notice(sentence(now.fault), "bad")).hidden = !now.fault;
  }

  const actions = [
    listenButton("/replay/stereo"),
    button("Export", () => askToExport(recording.name, view.viewpoint), { icon: "download" }),
    button("Close", () => del("/replay"), { icon: "close" }),
  ];
  const main = card({ title: recording.name, actions }, fault, view.element, bar);
  return Object.assign(el("div.split", { style: { "--side": "19rem" } }, main, el("div.stack", room, markers)), { update });
}

export async function mount(root, wanted) {
  await loadStyle("pages/recordings.css");
  if (wanted) {
    if ((await get("/replay"))?.recording !== wanted) await put("/replay", { recording: wanted });
    return location.replace("#/replay");
  }
  const chooser = select([], (recording) => recording && put("/replay", { recording }));
  const stage = el("div");
  let [open, shown, showing] = [undefined, null, new AbortController()];
  onLeave(() => showing.abort());

  async function show(state) {
    if (open !== (open = state?.recording ?? null)) {
      showing.abort();
      const { signal } = (showing = new AbortController());
      shown = null;
      const recording = state && (await get(path`/recordings/${open}`));
      if (signal.aborted) return;
      shown = state && player(recording, state, signal);
      stage.replaceChildren(shown ?? card("Replay", empty("Choose a recording. The live world goes on, and the room shows the replay only if you say so.")));
      chooser.value = open ?? "";
    }
    if (state) shown?.update(state);
  }

  function offer(recordings) {
    const whole = recordings.filter(({ fault }) => !fault);
    chooser.offer([["", "Choose…"], ...whole.map(({ name, seconds }) => [name, `${name} (${duration(seconds)})`])]);
    chooser.value = open ?? "";
  }

  function onError(error) {
    open = undefined;
    stage.replaceChildren(notice(sentence(error.message), "warn"));
  }

  root.append(el("div.row", field("Recording", chooser)), stage, exportsCard());
  watch("/recordings", offer, 2);
  watch("/replay", show, 0.1, { onError });
}
