// Every service, with its logs and a restart.

import { restartButton } from "../../restarting.js";
import { badge, button, card, el, fixed, table, timeOfDay } from "../../ui.js";

const JOBS = {
  broker: "Carries the messages",
  world: "Keeps the scene",
  script: "Runs the world's script",
  participant: "Tracks people and leads the frames",
  audio: "Plays the sound",
  physics: "Moves what falls and bounces",
  effects: "Works the lights and actuators",
  tracker: "Reads devices",
  video: "Reads cameras and streams",
  recorder: "Records and replays",
  gateway: "Serves this console",
  render: "Draws a screen",
};

export const isWell = ({ state }) => state === "ready" || state === "standby";

const kindOf = (name) => name.split("-")[0];

const job = (name) => (name.includes("standby") ? "Waits to take over" : JOBS[kindOf(name)]);

/** By kind, and wall 2 before wall 10. The script is no service, but has a state and a log, and restarts. */
function inOrder(services) {
  const { script, node } = services.world;
  const rank = (name) => Object.keys(JOBS).indexOf(kindOf(name));
  const all = Object.entries(script ? { ...services, script: { ...script, node } } : services);
  return all.sort(([one], [other]) => rank(one) - rank(other) || one.localeCompare(other, "en", { numeric: true }));
}

function since({ started }) {
  const date = new Date(1000 * started);
  const isToday = date.toDateString() === new Date().toDateString();
  return started && (isToday ? timeOfDay(date) : date.toLocaleDateString(undefined, { day: "numeric", month: "short" }));
}

export function servicesCard(showLogs) {
  const logsButton = (name) =>
    button("Logs", () => showLogs(name), { kind: "small plain", icon: "logs", "aria-label": `Logs of ${name}` });
  const services = table([
    { title: "Service", cell: (_, name) => el("strong", name) },
    { title: "Job", class: "quiet roomy", cell: (_, name) => job(name) },
    { title: "State", cell: ({ state }) => badge(state) },
    { title: "Machine", cell: (service) => service.node },
    { title: "Started", class: "number", cell: since },
    { title: "Memory", class: "number", cell: ({ memory_mb: mb }) => mb && `${fixed(mb)} MB` },
    {
      title: "Actions",
      class: "actions",
      cell: (_, name) => (name === "broker" || !showLogs ? "" : [logsButton(name), restartButton(name)]),
    },
  ]);
  return Object.assign(card("Services", services), { update: (status) => services.update(inOrder(status.services)) });
}
