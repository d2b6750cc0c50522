// Making and deleting an entity, and giving it a file.

import { del, get, patch, path, post, put } from "../../api.js";
import { button, confirm, dialog, el, field, select, toast } from "../../ui.js";
import { description } from "../common/description.js";
import { entityInput, nameField } from "../common/names.js";

const FROM_FILES = ["model", "image", "video_file", "sound_file", "motion"];
const IN_SIGHT = [0, 1.5, -2];

/** Resolves to its name, or to null. */
export async function createEntity(parentName) {
  const shapes = (await description()).attributes.shape.schema.enum;
  const [name, parent] = [
    el("input", { required: true, autocomplete: "off", autocapitalize: "off" }),
    entityInput({ placeholder: "None" }),
  ];
  const shape = select([...shapes, ["", "none"]]);

  async function submit() {
    const [where, under] = [path`/entities/${name.value.trim()}`, parent.input.value.trim() || null];
    const exists = await get(where).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    if (exists) throw new Error(`there is an entity called ${exists.name} already`);
    await put(where, {
      parent: under,
      shape: shape.value || null,
      ...(shape.value && shape.value !== "person" && { size: 0.3 }),
      position: under ? null : IN_SIGHT,
    });
  }

  const under =
    parentName &&
    el(
      "div",
      button(`Put it in ${parentName}`, () => (parent.input.value = parentName), { kind: "small" }),
    );
  const content = [field("Name", name), field("Shape", shape), nameField("Parent", parent), under];
  return (await dialog("Add an entity", content, { accept: "Add", submit })) ? name.value.trim() : null;
}

export async function deleteEntity(name) {
  const { total } = await get(path`/tree?parent=${name}&limit=1`);
  const text = `${total ? `All that is under it goes too (${total.toLocaleString("en")} directly). ` : ""}This cannot be undone.`;
  return confirm(`Delete ${name}?`, text, "Delete", { submit: () => del(path`/entities/${name}`) });
}

export function fileButton(entity, problem) {
  const input = el("input", { type: "file", hidden: true, onchange: () => problem.attempt(load) });
  const opener = button("Load a file", () => input.click(), {
    icon: "upload",
    title: "A model, an image, a video, a sound or a motion",
  });

  async function load() {
    const [file] = input.files;
    opener.ariaBusy = "true";
    try {
      const stored = await post(path`/assets?name=${file.name}`, file);
      const keys = FROM_FILES.filter((key) => key in stored); // a video may bring its sound
      await patch(path`/entities/${entity}`, Object.fromEntries(keys.map((key) => [key, stored[key]])));
      toast(`${file.name} is now the ${keys[0].replace("_", " ")} of ${entity}.`);
      for (const fault of stored.faults ?? []) toast(fault, "warn");
    } finally {
      [opener.ariaBusy, input.value] = [null, ""];
    }
  }

  return [opener, input];
}
