// Each device's pace and sensors, its commands, and the outputs that pass tracking on.

import { watch } from "../api.js";
import { badge, button, card, el, empty, keyed, table } from "../ui.js";
import { deviceCard } from "./devices/card.js";
import { editDevice } from "./devices/dialogs.js";

export const styled = true;

export function mount(root) {
  const [cards, nothing] = [
    el("div.stack"),
    card("No devices", empty("Add a tracker, a glove or a game pad here, or in the site file.")),
  ];
  const outputs = table([
    { title: "Name", cell: (_, name) => name },
    { title: "Driver", cell: (output) => output.driver },
    { title: "State", cell: (output) => badge(output.state) },
    { title: "Where", cell: (output) => output.place },
    { title: "Clients", cell: (output) => output.clients?.join(", ") || null },
  ]);
  const outputsCard = card("Outputs", outputs);
  const live = { status: null, sensors: {}, worn: {} };

  function show(news) {
    const { status, sensors, worn } = Object.assign(live, news);
    if (!status) return;
    const entry = ([name, device]) => [
      name,
      { device, sensors, worn, isChanged: status.changed_devices.includes(name) },
    ];
    keyed(cards, Object.entries(status.devices).map(entry), deviceCard);
    outputs.update(status.outputs);
    [nothing.hidden, outputsCard.hidden] = [cards.hasChildNodes(), !Object.keys(status.outputs).length];
  }

  nothing.hidden = outputsCard.hidden = true;
  const add = button("Add a device", () => editDevice(null, Object.keys(live.status?.devices ?? {})), {
    kind: "primary",
    icon: "add",
  });
  root.append(
    el("div.row", el("p.quiet.grow", "Positions are in the room: x to the right, y up and z to the back."), add),
    cards,
    nothing,
    outputsCard,
  );
  watch("/status", (status) => show({ status }));
  watch("/sensors", (sensors) => show({ sensors }), 0.1);
  watch("/worn", (worn) => show({ worn }), 1);
}
