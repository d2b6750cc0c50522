// The button that restarts a service, once the operator knows what that does.

import { onlyFor, path, post } from "./api.js";
import { button, confirm, toast } from "./ui.js";

const EFFECTS = {
  participant: "Every screen stands still, and tracking stops, for a few seconds.",
  world: "The scene is kept. Nothing in it can be changed for a few seconds.",
  script: "The world's script starts again from its beginning. The scene is kept.",
  render: "What it draws goes dark for a few seconds. The other screens go on.",
  audio: "The room is silent for a few seconds.",
  physics: "Things that fall and bounce stand still for a few seconds.",
  effects: "No light or actuator is worked for a few seconds.",
  video: "Its cameras and streams show no picture for a few seconds.",
  tracker: "Its devices are not read for a few seconds.",
  recorder: "A recording, replay or export that is under way is interrupted.",
  gateway: "The console loses the lab for a few seconds. The show goes on.",
};

export function restartButton(service, options = {}) {
  async function restart() {
    const effect = EFFECTS[service.split("-")[0]] ?? "It is away for a few seconds.";
    if (!(await confirm(`Restart ${service}?`, effect, "Restart"))) return;
    await post(path`/services/${service}/restart`);
    toast(`Restarting ${service}.`, "info");
  }
  return onlyFor("operator", button("Restart", restart, { kind: "small", icon: "restart", "aria-label": `Restart ${service}`, ...options }));
}
