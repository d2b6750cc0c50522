// Whether the room shows the replay, from where, and whether it may work real things.

import { button, card, confirm, el, field, select, setValue, toggle } from "../../ui.js";

const WARNING = "While it plays, the recorded cues go to the live world, which may work real lights and actuators.";

export function roomCard({ viewpoints }, control, view) {
  let state = {};
  const places = [["", "Where the room stood"], ...viewpoints.map((name) => [name, name.replace(/^(.*)\.head$/, "The eyes of $1")])];
  const from = select(places, (follow) => follow !== "*" && control({ viewpoint: follow ? { follow } : null }));
  const here = button("Put the room at this page's view", () => control({ viewpoint: view.viewpoint }));

  /** If it is refused or given up, the switch goes back. */
  const switched = (change) => toggle(false, (on) => change(on).finally(() => update(state)));
  const room = switched((on) => control({ room: on, viewpoint: on ? null : view.viewpoint }));
  const ghosts = switched((on) => control({ ghosts: on }));
  const steady = switched((on) => control({ steady: on }));
  const cues = switched(async (on) => {
    if (!on || (await confirm("Give the cues again?", WARNING, "Give them"))) await control({ cues: on });
  });
  const inRoom = el("div.stack", field("Seen from", from), here, field("Keep the room steady", steady), field("Mark the head and wand", ghosts));

  function update(now) {
    state = now;
    for (const [name, input] of Object.entries({ room, steady, ghosts, cues })) setValue(input, now[name]);
    inRoom.hidden = !now.room;
    const { follow, position } = now.viewpoint ?? {};
    const isListed = !now.viewpoint || (viewpoints.includes(follow) && !position?.some(Boolean));
    from.offer(isListed ? places : [...places, ["*", "A chosen place"]]);
    from.value = isListed ? (follow ?? "") : "*";
  }

  const made = card("The room", field("Show it in the room", room), inRoom, field("Give its cues again", cues, "Otherwise a replay works nothing real."));
  return Object.assign(made, { update });
}
