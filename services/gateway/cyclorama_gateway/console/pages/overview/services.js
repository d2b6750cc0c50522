// Every service, with its logs and a restart.

import { restartButton } from "../../restarting.js";
import { badge, button, card, count, duration, el, fixed, table } from "../../ui.js";

const JOBS = {
  broker: "Carries the messages",
  world: "Keeps the scene",
  script: "Runs the world's script",
  participant: "Tracks people and leads the frames",
  render: "Draws a screen",
  audio: "Plays the sound",
  physics: "Moves what falls and bounces",
  tracker: "Reads devices",
  recorder: "Records and replays",
  gateway: "Serves this console",
};

export const isWell = ({ state }) => state === "ready" || state === "standby";

const job = (name) => (name.includes("standby") ? "Waits to take over" : JOBS[name.split("-")[0]]);

function runningFor({ state, started }) {
  if (!started || !isWell({ state })) return null;
  const seconds = Math.max(0, Date.now() / 1000 - started);
  return seconds < 172_800 ? duration(seconds) : count(Math.floor(seconds / 86_400), "day");
}

export function servicesCard(showLogs) {
  const logsButton = (name) =>
    button("Logs", () => showLogs(name), { kind: "small plain", icon: "logs", "aria-label": `Logs of ${name}` });
  const services = table([
    { title: "Service", cell: (_, name) => el("strong", name) },
    { title: "Job", class: "quiet roomy", cell: (_, name) => job(name) },
    { title: "State", cell: (service) => badge(service.state) },
    { title: "Machine", cell: (service) => service.node },
    { title: "Up for", class: "number", cell: runningFor },
    { title: "Memory", class: "number", cell: ({ memory_mb: mb }) => mb && `${fixed(mb)} MB` },
    {
      title: "Actions",
      class: "actions",
      cell: (_, name) => (name === "broker" ? "" : [logsButton(name), restartButton(name)]),
    },
  ]);
  return Object.assign(card("Services", services), { update: (status) => services.update(status.services) });
}
