// One device: how its data is coming, and each of its sensors.

import { path, post } from "../../api.js";
import { badge, button, card, el, fill, fixed, notice, sentence, table, toggle } from "../../ui.js";
import { decimal, placeText, sensorState, turnText } from "../common/values.js";
import { editDevice, removeDevice, runCommand } from "./dialogs.js";

const FIGURES = [
  ["Rate", "rate", 0, "Hz"],
  ["Age", "age_ms", 0, "ms"],
  ["Jitter", "jitter_ms", 2, "ms"],
  ["Dropouts", "dropouts", 0, ""],
];
const AT_FIRST = 12;

const figure = (label, value, unit) => el("div", el("dt", label), el("dd", value, unit && el("small", ` ${unit}`)));

function buttonLamps(buttons) {
  const lamp = ([name, isDown]) =>
    el(
      "span.lamp",
      { role: "img", "aria-label": `${name} ${isDown ? "down" : "up"}`, dataset: { down: isDown } },
      name.replace(/^button(?=\d)/, ""),
    );
  return Object.entries(buttons).map(lamp);
}

function axisBar(value, index) {
  const reach = Math.max(-1, Math.min(1, value));
  const style = { "--from": `${50 + 50 * Math.min(0, reach)}%`, "--to": `${50 + 50 * Math.max(0, reach)}%` };
  return el("span.axis", { style }, el("span.quiet", ["x", "y"][index] ?? index), decimal(value));
}

function sensorTable(device) {
  const command = (isOn, sensor) => post(path`/devices/${device}/${isOn ? "enable" : "disable"}`, { sensor });
  const enabling = ({ isDisabled }, name) =>
    toggle(!isDisabled, (isOn) => command(isOn, name), { "aria-label": `Read ${name}` });
  const switches = new Map();

  /** A switch keeps what was clicked until the status has caught up. */
  function kept(sensor, name) {
    if (!switches.has(name)) switches.set(name, { control: enabling(sensor, name) });
    const entry = switches.get(name);
    if (entry.isDisabled !== (entry.isDisabled = sensor.isDisabled)) entry.control.checked = !sensor.isDisabled;
    return entry.control;
  }

  return table(
    [
      { title: "Sensor", cell: ({ carries }, name) => [name, carries && el("div.quiet.small", carries)] },
      { title: "State", cell: (sensor) => badge(sensor.isDisabled ? "disabled" : sensorState(sensor)) },
      {
        title: "x, y, z in metres",
        class: "number",
        cell: ({ age, position }) => (age == null ? null : placeText(position, 3)),
      },
      {
        title: "Yaw, pitch, roll",
        class: "number",
        cell: ({ age, rotation }) => (age == null ? null : turnText(rotation)),
      },
      {
        title: "Buttons and axes",
        cell: ({ buttons = {}, axes = [] }) => el("div.inputs", buttonLamps(buttons), axes.map(axisBar)),
      },
      { title: "Read", class: "number", cell: kept },
    ],
    "It has reported no sensor yet.",
  );
}

export function deviceCard(name) {
  const [state, figures, troubles, sensors] = [
    el("span.row.grow"),
    el("dl.figures"),
    el("div.stack"),
    sensorTable(name),
  ];
  let [isAllShown, last] = [false, null];
  const more = button("", () => ((isAllShown = !isAllShown), update(last)), { kind: "plain small" });
  const power = button("Disable", () => post(path`/devices/${name}/${power.textContent.toLowerCase()}`), {
    kind: "small",
  });
  const actions = [
    power,
    button("Commands", () => runCommand(name, last.device.sensors ?? []), { kind: "small" }),
    button(`Change ${name}`, () => editDevice(name), { kind: "small", icon: "edit", hideLabel: true }),
    button(`Remove ${name}`, () => removeDevice(name), { kind: "small danger", icon: "remove", hideLabel: true }),
  ];

  function update(news) {
    const { device, sensors: views, worn, isChanged } = (last = news);
    const [heard, disabled] = [device.sensors ?? [], device.disabled ?? []];
    const carried = (sensor) =>
      Object.keys(worn)
        .filter((entity) => worn[entity].sensor === `${name}.${sensor}`)
        .join(", ");
    const row = (sensor) => [
      sensor,
      { ...views[`${name}.${sensor}`], isDisabled: disabled.includes(sensor), carries: carried(sensor) },
    ];
    const isOff = disabled.length > 0 && heard.every((sensor) => disabled.includes(sensor));
    const silence = device.state === "no data" && `no data from ${device.source}`;

    fill(
      state,
      badge(isOff ? "disabled" : device.state),
      el("span.quiet", device.driver, device.node && ` on ${device.node}`),
      isChanged && badge("differs from the site file", "info"),
    );
    fill(
      figures,
      FIGURES.map(([label, key, digits, unit]) =>
        figure(label, fixed(device[key], digits), device[key] != null && unit),
      ),
    );
    fill(
      troubles,
      [device.trouble, silence, ...(device.warnings ?? [])]
        .filter(Boolean)
        .map((text) => notice(sentence(text), "warn")),
    );
    fill(power, isOff ? "Enable" : "Disable");
    fill(more, isAllShown ? "Show fewer" : `Show all ${heard.length} sensors`);
    [more.hidden, troubles.hidden] = [heard.length <= AT_FIRST, !troubles.hasChildNodes()];
    sensors.update((isAllShown ? heard : heard.slice(0, AT_FIRST)).map(row));
  }

  return Object.assign(card({ title: name, actions: [state, actions] }, troubles, figures, sensors, more), { update });
}
