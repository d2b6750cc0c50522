// How the avatar sits on the body, bone by bone.

import { download, get, patch, path, put } from "../../api.js";
import { button, card, confirm, el, field, fill, segments, toast, toggle, words } from "../../ui.js";
import { problemLine } from "../common/values.js";
import { adjustmentSliders, mirrored } from "./adjustment.js";

const LAYERS = {
  local: ["Bone", "Changes the bone's own shape, and nothing under it."],
  pre: ["Limb", "Scales or turns the bone and all that hangs on it."],
  post: ["Place", "Moves the limb on the body."],
};

const otherSide = (joint) => joint.replace(/^(left|right)_/, (_, side) => (side === "left" ? "right_" : "left_"));

function groupOf(joint) {
  if (/thumb|index|middle|ring|little/.test(joint)) return "Fingers";
  if (/leg|foot|toes/.test(joint)) return "Legs";
  return /shoulder|arm|hand/.test(joint) ? "Arms" : "Trunk and head";
}

function jointSelect(joints, onchange) {
  const groups = Object.groupBy(joints, groupOf);
  const group = (label) =>
    el(
      "optgroup",
      { label },
      groups[label].map((joint) => new Option(words(joint), joint)),
    );
  return el("select", { onchange, value: "head" }, ["Trunk and head", "Arms", "Legs", "Fingers"].map(group));
}

export function fitCard(name, joints) {
  const where = path`/bodies/${name}/fit`;
  const [problem, hint, adjusted] = [problemLine(), el("p.quiet.small"), el("div.row.adjusted")];
  const [joint, sliders, isMirrored] = [
    jointSelect(joints, draw),
    adjustmentSliders((adjustment) => change({ [layer]: adjustment })),
    toggle(true),
  ];
  const keepsSize = toggle(false, (isOn) => replace(async () => ({ ...(await get(where)), keep_size: isOn })));
  const waiting = new Map();
  let [fit, layer, isSending] = [{}, "local", false];

  function draw() {
    sliders.show(fit.bones?.[joint.value]?.[layer]);
    fill(hint, LAYERS[layer][1]);
    keepsSize.checked = Boolean(fit.keep_size);
    isMirrored.disabled = otherSide(joint.value) === joint.value;
    const chip = (bone) => button(words(bone), () => ((joint.value = bone), draw()), { kind: "small" });
    fill(
      adjusted,
      Object.keys(fit.bones ?? {}).length > 0 && [
        el("span.quiet.small", "Adjusted"),
        Object.keys(fit.bones).sort().map(chip),
      ],
    );
  }

  /** A slider is quicker than the lab, so only the newest change of each bone waits. */
  async function change(layers) {
    const wait = (bone, more) => waiting.set(bone, { ...waiting.get(bone), ...more });
    wait(joint.value, layers);
    if (isMirrored.checked && !isMirrored.disabled)
      wait(
        otherSide(joint.value),
        Object.fromEntries(Object.entries(layers).map(([key, each]) => [key, mirrored(each)])),
      );
    if (isSending) return;
    isSending = true;
    for (const [bone, body] of waiting) {
      waiting.delete(bone);
      await problem.attempt(async () => (fit = await patch(`${where}/${bone}`, body)));
    }
    isSending = false;
    draw();
  }

  async function replace(make) {
    const isDone = await problem.attempt(async () => (fit = await put(where, await make())));
    draw();
    return isDone;
  }

  async function resetAll() {
    const text = "Every bone's adjustments are removed. The person's measures stay.";
    if (await confirm(`Reset the fit of ${name}?`, text, "Reset")) await replace(() => ({ ...fit, bones: {} }));
  }

  async function load() {
    const [file] = chooser.files;
    const parse = () =>
      file
        .text()
        .then(JSON.parse)
        .catch(() => Promise.reject(new Error(`${file.name} is not a saved fit: it is not JSON`)));
    if (await replace(parse)) toast(`${name} wears the fit in ${file.name}.`);
    chooser.value = "";
  }

  const chooser = el("input", { type: "file", accept: ".json,application/json", hidden: true, onchange: load });
  const actions = [
    button("Download", () => download(where, `${name}.fit.json`), { kind: "small", icon: "download" }),
    button("Load", () => chooser.click(), { kind: "small", icon: "upload" }),
    chooser,
  ];
  const layers = segments(
    "What to change",
    Object.entries(LAYERS).map(([key, [label]]) => [key, label]),
    layer,
    (now) => ((layer = now), draw()),
  );
  const resets = el(
    "div.row",
    button("Reset this joint", () => change({ local: null, pre: null, post: null })),
    button("Reset all", resetAll, { kind: "danger" }),
  );
  const made = card(
    { title: "Fit", actions },
    el("div.row.ends.joint", field("Joint", joint), field("Both sides", isMirrored)),
    layers,
    hint,
    sliders,
    problem,
    adjusted,
    resets,
    field("Keep the size of the avatar's file", keepsSize),
  );
  draw();
  return Object.assign(made, { update: (now) => isSending || ((fit = now), draw()) });
}
