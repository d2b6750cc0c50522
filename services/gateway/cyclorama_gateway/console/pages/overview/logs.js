// The newest lines of every service's log.

import { path, watch } from "../../api.js";
import { button, card, el, empty, keyed, segments, select, sentence, timeOfDay } from "../../ui.js";

const MOST_LINES = 300;
const LEVELS = [["info", "All"], ["warning", "Warnings"], ["error", "Errors"]];

const row = (_, { time, service, node, level, text }) =>
  el("li", { dataset: { level } }, el("time", timeOfDay(1000 * time)), el("b", { title: `${service} on ${node}` }, service), el("span", text));

function save(lines) {
  const text = lines.map((line) => `${new Date(1000 * line.time).toISOString()} ${line.service} ${line.level}: ${line.text}\n`);
  const href = URL.createObjectURL(new Blob(text, { type: "text/plain" }));
  el("a", { href, download: "cyclorama-log.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function logsCard() {
  let [level, lines, known] = ["info", [], new Set()];
  const service = select([["", "Every service"]], ask, { "aria-label": "Service" });
  const search = el("input", { type: "search", placeholder: "Find text", "aria-label": "Find text", oninput: draw });
  const [list, none] = [el("ol.mono"), empty("No lines yet.")];
  const box = el("div.scroll.log", { role: "log", "aria-live": "off", "aria-label": "Lines", tabindex: 0 }, list, none);
  const address = () => `/logs?limit=${MOST_LINES}&level=${level}${service.value && path`&service=${service.value}`}`;
  const matching = () => lines.filter((line) => line.text.toLowerCase().includes(search.value.toLowerCase()));

  function draw() {
    const isAtEnd = box.scrollTop + box.clientHeight >= box.scrollHeight - 8; // or else somebody is reading
    keyed(list, matching().map((line) => [`${line.number} ${line.time}`, line]), row);
    Object.assign(none, { hidden: list.hasChildNodes(), textContent: "No lines match." });
    if (isAtEnd) box.scrollTop = box.scrollHeight;
  }

  function take(reply) {
    lines = reply.lines;
    offer(lines.map((line) => line.service));
    draw();
  }

  function offer(names) {
    known = new Set([...known, ...names]);
    service.offer([["", "Every service"], ...[...known].sort()]);
  }

  function ask() {
    watching.change(address());
  }

  function showOnly(name) {
    service.value = name;
    ask();
    service.focus({ preventScroll: true });
    made.scrollIntoView({ block: "nearest" });
  }

  const onError = (error) => (none.textContent = sentence(error.message));
  const watching = watch(address(), take, 1, { onError });
  const levels = segments("Level", LEVELS, level, (chosen) => {
    level = chosen;
    ask();
  });
  const saving = button("Save these lines", () => save(matching()), { icon: "download", hideLabel: true });
  const made = card({ title: "Logs", actions: [service, levels, search, saving] }, box);
  const update = (status) => offer([...Object.keys(status.services).filter((name) => name !== "broker"), "script"]);
  made.classList.add("outlives-lab");
  return Object.assign(made, { update, showOnly });
}
