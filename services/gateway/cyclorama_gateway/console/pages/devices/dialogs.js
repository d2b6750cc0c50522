// Adding, changing, commanding and removing a device.

import { del, get, path, post, put } from "../../api.js";
import { confirm, dialog, el, field, select, toast, words } from "../../ui.js";
import { about, schemaInput } from "../../ui/schema.js";
import { problemLine } from "../common/values.js";

const only = (table, isWanted) => Object.fromEntries(Object.entries(table).filter(([key]) => isWanted(key)));

/** With no name, it adds one that is not among those `taken`. */
export async function editDevice(name, taken = []) {
  const [drivers, table] = await Promise.all([get("/drivers"), name ? get(path`/devices/${name}`) : {}]);
  const naming = el("input", { value: name ?? "", required: true, autocomplete: "off", autocapitalize: "off" });
  const driver = select([["", "Choose…"], ...drivers], () => problem.attempt(offerSettings), {
    value: table.driver ?? "",
    required: "",
  });
  const [settings, problem] = [el("div.stack"), problemLine()];
  let inputs = null;

  async function offerSettings() {
    const chosen = driver.value;
    inputs = null;
    settings.replaceChildren(el("p.quiet", chosen && "Loading the driver…"));
    const found = chosen && (await get(path`/drivers/${chosen}`));
    if (!found || chosen !== driver.value) return;
    const common = {
      ...found.common,
      properties: only(found.common.properties, (key) => !["driver", "field"].includes(key)),
    };
    const isCommon = (key) => key in found.common.properties;
    inputs = [
      schemaInput(
        found.settings,
        only(table, (key) => !isCommon(key) && chosen === table.driver),
        { label: "Settings" },
      ),
      schemaInput(common, only(table, isCommon), { label: "Placement" }),
    ];
    settings.replaceChildren(
      el("p.quiet", about(found.doc)),
      inputs[0],
      el("details", el("summary", "Placement, buttons and machine"), inputs[1]),
    );
  }

  async function submit() {
    if (!inputs) throw new Error("the driver's settings have not been loaded");
    if (!name && taken.includes(naming.value)) throw new Error(`there is a device called ${naming.value} already`);
    await put(path`/devices/${naming.value}`, { ...inputs[0].read(), ...inputs[1].read(), driver: driver.value });
  }

  problem.attempt(offerSettings);
  const content = [el("div.columns", !name && field("Name", naming), field("Driver", driver)), problem, settings];
  await dialog(name ? `Change ${name}` : "Add a device", content, { accept: name ? "Save" : "Add", submit });
}

export async function runCommand(name, sensors) {
  const { result: commands } = await post(path`/devices/${name}/describe`);
  const choice = select(
    Object.keys(commands).map((command) => [command, words(command)]),
    offerArguments,
  );
  const details = el("div.stack");
  let given;

  function offerArguments() {
    const { doc, arguments: schema } = commands[choice.value];
    given = schemaInput(schema, {}, { label: "Arguments", suggest: sensors.length ? { sensor: sensors } : {} });
    details.replaceChildren(el("p.quiet", about(doc)), given);
  }

  async function submit() {
    const { result } = await post(path`/devices/${name}/${choice.value}`, given.read());
    if (result == null) toast(`${words(choice.value)}: done.`);
    else dialog(`${name} answered`, el("pre.scroll.mono", JSON.stringify(result, null, 1)), { required: true });
  }

  offerArguments();
  await dialog(`Command ${name}`, [field("Command", choice), details], { accept: "Run", submit });
}

export function removeDevice(name) {
  const text =
    "The lab stops reading it. One that is in the site file stays away until it is added again, or its table there changes.";
  return confirm(`Remove ${name}?`, text, "Remove", { submit: () => del(path`/devices/${name}`) });
}
