// The room from above and from the side, with all that is tracked in it.

import { get, watch } from "../api.js";
import { badge, card, el, segments, table, words } from "../ui.js";
import { placeText, turnText } from "./common/values.js";
import { Extent } from "./room/extent.js";
import { planView, SIDES } from "./room/plan.js";
import { carriersOf, fixturesOf, trackedThings } from "./room/things.js";

export const styled = true;

const KINDS = {
  flat: "Flat",
  camera: "Camera",
  fisheye: "Dome",
  equirectangular: "Panorama",
  surface: "Measured surface",
  headset: "Headset",
};
const LEGEND = {
  screen: "Screen",
  loudspeaker: "Loudspeaker, by channel",
  head: "Head",
  wand: "Wand",
  sensor: "Other sensor",
  lost: "Lost, where it was last seen",
};
const MOST_LISTED = 50;

function screenText(screen) {
  const side = (corner) => Number(Math.hypot(...corner.map((part, axis) => part - screen.lower_left[axis])).toFixed(2));
  const size =
    screen.projection === "flat"
      ? `${side(screen.lower_right)} × ${side(screen.upper_left)} m`
      : screen.radius && `radius ${screen.radius} m`;
  return [KINDS[screen.projection], size, screen.mounted_on === "head" && "on the head"].filter(Boolean).join(", ");
}

function lists() {
  const tracked = table(
    [
      { title: "Name", cell: (thing) => [thing.name, thing.sensor && el("span.quiet", ` on ${thing.sensor}`)] },
      { title: "State", cell: (thing) => badge(thing.state) },
      { title: "x, y, z in metres", class: "number", cell: (thing) => thing.pose && placeText(thing.pose.position) },
      { title: "Yaw, pitch, roll", class: "number", cell: (thing) => thing.pose && turnText(thing.pose.rotation) },
    ],
    "Nothing is tracked.",
  );
  const screens = table(
    [
      { title: "Name", cell: (_, name) => name },
      { title: "Kind", cell: screenText },
      { title: "State", cell: ({ state }) => state && badge(state) },
    ],
    "This site has no screens.",
  );
  const loudspeakers = table(
    [
      { title: "Channel", cell: ({ channel }) => channel },
      { title: "Name", cell: ({ role }, name) => [name, role !== "main" && el("span.quiet", ` ${role}`)] },
      { title: "x, y, z in metres", class: "number", cell: ({ position }) => placeText(position) },
    ],
    "This site has no loudspeakers.",
  );
  return { tracked, screens, loudspeakers };
}

export async function mount(root) {
  const [site, shapes] = await Promise.all([get("/site"), get("/room")]);
  const live = { sensors: {}, skeletons: {}, worn: {}, poses: {}, screens: {} };
  const [extent, { tracked, screens, loudspeakers }] = [new Extent(), lists()];
  const [above, aside] = [planView(SIDES.above, redraw), planView(SIDES.right, redraw)];
  let isDue = false;

  function draw() {
    isDue = false;
    const [fixtures, things] = [fixturesOf(site, shapes, live), trackedThings(site, live)];
    extent.cover(fixtures, things);
    const scale = Math.min(above.scaleFor(extent), aside.scaleFor(extent));
    for (const view of [above, aside]) view.draw(fixtures, things, extent, scale);
    tracked.update(things.slice(0, MOST_LISTED).map((thing) => [thing.name, thing]));
  }

  function redraw() {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }

  function follow(where, every, take) {
    watch(where, (reply) => (Object.assign(live, take(reply)), redraw()), every);
  }

  const turn = segments(
    "Seen from",
    ["right", "behind"].map((side) => [side, words(side)]),
    "right",
    (side) => aside.turn(SIDES[side]),
  );
  root.append(
    el("div.columns", card("From above", above), card({ title: "From the side", actions: [turn] }, aside)),
    el(
      "ul.legend",
      { "aria-label": "Key" },
      Object.entries(LEGEND).map(([kind, text]) => el("li", { class: kind }, text)),
    ),
    card("Tracked", tracked),
    el("div.columns", card("Screens", el("div.scroll", screens)), card("Loudspeakers", el("div.scroll", loudspeakers))),
  );
  loudspeakers.update(site.loudspeakers);
  follow("/sensors", 0.1, (sensors) => ({ sensors }));
  follow("/skeletons", 0.1, (skeletons) => ({ skeletons }));
  follow("/worn", 1, (worn) => ({ worn }));
  follow(
    `/packet?${new URLSearchParams(carriersOf(site, shapes).map((name) => ["source", name]))}`,
    0.1,
    ({ values }) => ({ poses: values }),
  );
  follow("/status", 1, (status) => {
    screens.update(
      Object.entries(site.screens).map(([name, screen]) => [name, { ...screen, state: status.screens[name]?.state }]),
    );
    return { screens: status.screens };
  });
}
