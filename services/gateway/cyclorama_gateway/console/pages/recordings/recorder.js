// Starts and stops a recording, and marks moments in it.

import { get, post, watch } from "../../api.js";
import { badge, button, bytes, card, count, duration, el, field, fill, form, notice, select, sentence, toast, toggle } from "../../ui.js";

const KINDS = [["note", "Note"], ["begin", "A task begins"], ["end", "A task ends"], ["error", "An error"]];

function startForm(show) {
  const name = el("input", { placeholder: "The world, the date and the time", maxlength: 120, autocomplete: "off" });
  const [voices, cameras, videos] = [toggle(false), new Map(), new Map()];
  const chosen = (inputs) => [...inputs].filter(([, input]) => input.checked).map(([key]) => key);
  const extras = el("fieldset.row", field("Voices", voices));
  const offer = (inputs, lead, table) =>
    extras.append(...Object.keys(table).map((key) => field(`${lead} ${key}`, inputs.set(key, toggle(false)).get(key))));
  get("/site").then((site) => {
    offer(cameras, "Pictures of", site.screens);
    offer(videos, "The video", site.videos);
  });

  async function start() {
    const order = { name: name.value.trim() || null, cameras: chosen(cameras), videos: chosen(videos), voices: voices.checked };
    show({ recording: await post("/recorder/start", order) });
    name.value = "";
  }

  const record = button("Record", start, { kind: "primary", icon: "record" });
  name.onkeydown = (event) => event.key === "Enter" && record.click();
  const note = "Sensors, the scene and its events are always kept, and a replay makes picture and sound of them again.";
  return el(
    "div.stack",
    el("div.row.ends", el("div.grow", field("Name", name)), record),
    el("details", el("summary", "Also keep voices or pictures"), el("p.quiet.small", note), extras),
  );
}

function markerForm() {
  const [text, kind] = [el("input", { maxlength: 2000, autocomplete: "off" }), select(KINDS)];
  const task = el("input", { maxlength: 200, size: 14, autocomplete: "off" });
  const taskField = Object.assign(field("Task", task), { hidden: true });
  kind.onchange = () => {
    taskField.hidden = kind.value === "note";
    task.required = ["begin", "end"].includes(kind.value);
  };

  async function mark() {
    const marker = { text: text.value, kind: kind.value, task: (!taskField.hidden && task.value.trim()) || null };
    const { seconds } = await post("/markers", marker);
    toast(`Marked at ${duration(seconds, 1)}`);
    if (text.value === marker.text) text.value = "";
  }

  const submit = button("Mark", null, { type: "submit", icon: "marker" });
  return form(".row.ends", mark, el("div.grow", field("Marker", text)), field("Kind", kind), taskField, submit);
}

function summary(take) {
  const counts = [count(take.frames, "frame"), count(take.samples, "reading"), count(take.markers, "marker")];
  const lost = `${count(take.lost_frames, "frame")} and ${count(take.lost_samples, "reading")} lost`;
  return [
    el("span.clock", { role: "timer" }, duration(take.seconds)),
    el("div.grow", el("strong", take.name), el("p.quiet.small", [...counts, bytes(take.bytes)].join(" · "))),
    take.voices && badge("voices", "info"),
    take.cameras.length > 0 && badge("pictures", "info"),
    take.lost_frames + take.lost_samples > 0 ? badge(lost, "bad") : badge("nothing lost", "good"),
  ];
}

export function recorderCard() {
  async function stop() {
    const { name, seconds } = await post("/recorder/stop");
    show({ recording: null });
    toast(`Kept ${duration(seconds)} as ${name}`);
  }

  const [idle, state, away] = [startForm(show), el("div.row.grow.running"), el("div", { hidden: true })];
  const running = el("div.stack", el("div.row.running", state, button("Stop", stop, { kind: "danger", icon: "stop" })), markerForm());
  idle.hidden = running.hidden = true;

  function show({ recording }) {
    const hadFocus = (recording ? idle : running).contains(document.activeElement);
    [away.hidden, idle.hidden, running.hidden] = [true, Boolean(recording), !recording];
    if (recording) fill(state, summary(recording));
    if (hadFocus) (recording ? running : idle).querySelector("input").focus();
  }

  function onError(error) {
    fill(away, notice(sentence(error.message), "warn"));
    away.hidden = false;
  }

  watch("/recorder", show, 0.25, { onError });
  return card("Recorder", away, idle, running);
}
