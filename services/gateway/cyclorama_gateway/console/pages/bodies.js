// Measuring a person and fitting their avatar, beside a live picture of it.

import { get, onLeave, path, watch } from "../api.js";
import { cameraView } from "../camera.js";
import { card, el, empty, field, notice, segments, select } from "../ui.js";
import { fitCard } from "./bodies/fit.js";
import { personCard } from "./bodies/person.js";
import { keepUp, placeCamera, STANDS } from "./bodies/stands.js";
import { entityLink } from "./common/values.js";

export const styled = true;

function noBodies() {
  const hint = [
    "Give a participant ",
    el("code", "body = true"),
    " in the site file, or give an entity the attribute ",
    el("code", "body"),
    " on the Scene page.",
  ];
  return card("No bodies", empty(hint));
}

async function studio(name, signal) {
  let [body, stand] = [await get(path`/bodies/${name}`), "front"];
  const size = matchMedia("(orientation: portrait)").matches ? [480, 640] : [960, 540];
  const camera = cameraView({ of: "live", viewpoint: { follow: name }, size, signal });
  const [person, fit] = [personCard(name), fitCard(name, Object.keys(body.joints))];
  const unseen = el(
    "div",
    { hidden: true },
    notice([entityLink(name), " is hidden, so it is not in the picture."], "warn"),
  );
  const place = (now) => placeCamera(camera.rig, name, body, (stand = now));

  function follow(now) {
    person.showHeight((body = now).height);
    keepUp(camera.rig, name, body, stand);
  }

  const onError = () => {}; // a body that has gone leaves the list, and this view with it
  const stops = [
    watch(path`/bodies/${name}/fit`, (saved) => [person, fit].forEach((each) => each.update(saved)), 0.5, { onError }),
    watch(path`/bodies/${name}`, follow, 0.2, { onError }),
    watch(path`/entities/${name}`, ({ visible }) => (unseen.hidden = visible), 1, { onError }),
  ];
  signal.onabort = () => stops.forEach((stop) => stop());
  place(stand);
  const picture = card(
    { title: "Picture", actions: [segments("Seen from", STANDS, stand, place)] },
    unseen,
    camera.element,
    el("p.quiet.small", "Drag the picture to go round the body, if something is in the way."),
  );
  return Object.assign(el("div.split", picture, fit, person), { showDrive: person.showDrive });
}

export function mount(root, wanted) {
  const [chooser, content] = [select([], () => (location.hash = path`#/bodies/${chooser.value}`)), el("div")];
  const bar = el("div.row", { hidden: true }, field("Body", chooser));
  let [shown, view, showing, bodies] = [null, null, null, {}];

  async function show(name) {
    showing?.abort();
    [shown, view, showing] = [name, null, new AbortController()];
    const { signal } = showing;
    const made = name ? await studio(name, signal) : noBodies();
    if (!signal.aborted) content.replaceChildren((view = made));
  }

  onLeave(() => showing?.abort());
  root.append(bar, content);
  watch(
    "/bodies",
    async (now) => {
      const names = Object.keys((bodies = now));
      const name =
        [wanted, shown].find((each) => names.includes(each)) ?? names.find((each) => now[each].person) ?? names[0];
      chooser.offer(names);
      [chooser.value, bar.hidden] = [name, !name];
      if (name !== shown) await show(name);
      view?.showDrive?.(bodies[shown]);
    },
    2,
  );
}
