// Places a spectator camera, which is the entity NAME.camera.

import { newestOnly, patch, path, watch } from "../../api.js";
import { cameraView } from "../../camera.js";
import { button, card, dialog, el, fill, notice } from "../../ui.js";
import { labelled, schemaInput } from "../../ui/schema.js";
import { entityInput, nameField } from "../common/names.js";

const VECTOR = { type: "array", items: { type: "number" }, minItems: 3, maxItems: 3 };
const ROTATION = { anyOf: [{ type: "array" }, { properties: { yaw: {} } }] };
/** Which part of the person carries it, where, and turned how. */
const PLACES = {
  Behind: ["room", [0, 2.2, 3.5], { pitch: -12 }],
  "In front": ["room", [0, 1.7, -3], { yaw: 180, pitch: -8 }],
  Beside: ["room", [3.5, 1.7, 0], { yaw: 90, pitch: -8 }],
  Above: ["room", [0, 6, 0], { pitch: -90 }],
  "Over the shoulder": ["head", [0.45, 0.25, 1.2], {}],
  "Their eyes": ["head", [0, 0, 0], {}],
};

/** The free camera takes the spectator with it. Cancelling puts that back. */
async function fly({ name, parent, position, rotation }, declared, place) {
  const [flight, move] = [new AbortController(), newestOnly(place)];
  const { element } = cameraView({
    viewpoint: { follow: parent, position, rotation, field_of_view: Math.min(150, Math.max(5, declared.field_of_view ?? 50)) },
    onMove: (to) => move({ parent: to.follow ?? null, position: to.position, rotation: to.rotation }),
    signal: flight.signal,
  });
  const hint = el("p.quiet", "Drag the picture to look around, and fly with W, A, S, D, Q and E. Spectators see every move.");
  const isKept = await dialog(`Fly ${name}`, [hint, element], { accept: "Leave it here" });
  flight.abort();
  if (!isKept) move({ parent, position, rotation });
}

/** `declared` is the screen in the site, and `person` its viewer. `end()` stops what it watches. */
export function spectatorCard(name, declared, person) {
  const address = path`/entities/${name}.camera`;
  const place = async (values) => show(await patch(address, values));
  const carrier = entityInput({ placeholder: "Nothing: it stands in the world" });
  const position = schemaInput(VECTOR, undefined, { label: "Position" });
  const rotation = schemaInput(ROTATION, undefined, { label: "Turn" });
  const steered = el("div");
  let shown = {};

  carrier.input.onchange = () => place({ parent: carrier.input.value.trim() || null });
  position.onchange = () => place({ position: position.read() ?? null });
  rotation.onchange = () => place({ rotation: rotation.read() ?? null });

  const places = { "As in the site file": [declared.mounted_on, declared.position, declared.rotation], ...PLACES };
  const choices = Object.entries(places).map(([label, [part, at, turned]]) =>
    button(label, () => place({ parent: `${person}.${part}`, position: at, rotation: turned }), { kind: "small" }),
  );
  const placing = el(
    "div.placing",
    nameField("Carried by", carrier),
    labelled("Position, in metres", position),
    labelled("Turn, in degrees", rotation),
  );
  const flying = button("Fly it", () => fly(shown, declared, place), { kind: "small primary", icon: "camera" });
  const controls = el("fieldset.stack", el("div.row", choices), placing);

  function show(camera) {
    const isNew = (key) => JSON.stringify(camera[key]) !== JSON.stringify(shown[key]);
    const source = camera.bindings.pose ?? camera.bindings.position ?? camera.bindings.rotation;
    if (isNew("parent")) carrier.input.value = camera.parent ?? "";
    if (isNew("position")) position.show(camera.position);
    if (isNew("rotation")) rotation.show(camera.rotation);
    shown = camera;
    controls.disabled = flying.disabled = Boolean(source);
    fill(steered, source && notice(`It is steered by ${source}, so it cannot be placed here.`));
    steered.hidden = !source;
  }

  const end = watch(address, show);
  return Object.assign(card({ title: "Place this camera", actions: flying }, steered, controls), { end });
}
