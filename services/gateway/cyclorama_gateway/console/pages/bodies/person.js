// What moves a body, and what has been measured of the person.

import { onLeave, patch, path, post } from "../../api.js";
import { button, card, el, facts, fill, toast, words } from "../../ui.js";
import { entityLink, problemLine } from "../common/values.js";

const COUNTDOWN_S = 5;

function driveText({ person, skeleton, sensors = {}, streamed, head }) {
  if (skeleton) return `the skeleton ${skeleton}`;
  if (Object.keys(sensors).length) return `${Object.keys(sensors).length} worn sensors`;
  if (head) return `the head ${head}`;
  if (person) return `the participant ${person}`;
  return streamed ? "the script's postures" : "its entity, or a stored motion";
}

export function personCard(name) {
  const [summary, lengths, problem] = [el("div"), el("dl.lengths"), problemLine()];
  const known = { drive: null, height: null, measures: null };
  let counting = null;

  const measure = () =>
    problem.attempt(async () => {
      await post(path`/bodies/${name}/measure`);
      toast(`${name} has been measured.`);
    });

  /** For somebody who measures themselves. A second press calls it off. */
  function countDown(left) {
    clearTimeout(counting);
    counting = left ? setTimeout(() => (countDown(left - 1), left === 1 && measure()), 1000) : null;
    fill(later, left ? `Cancel (${left})` : `In ${COUNTDOWN_S} seconds`);
  }

  const later = button(`In ${COUNTDOWN_S} seconds`, () => countDown(counting ? 0 : COUNTDOWN_S));
  const forget = button(
    "Forget the measures",
    () => problem.attempt(() => patch(path`/entities/${name}`, { measures: null })),
    { hidden: true },
  );

  function show(news) {
    const { drive, height, measures } = Object.assign(known, news);
    const tall = height && [`${height.toFixed(2)} m`, el("span.quiet", measures ? ", measured" : ", not measured")];
    fill(summary, facts({ Entity: entityLink(name), "Moved by": drive && driveText(drive), Height: tall }));
    fill(
      lengths,
      Object.entries(measures?.lengths ?? {}).map(([part, metres]) =>
        el("div", el("dt", words(part)), el("dd", `${(100 * metres).toFixed(1)} cm`)),
      ),
    );
    [forget.hidden, lengths.hidden] = [!measures, !lengths.hasChildNodes()];
  }

  onLeave(() => clearTimeout(counting));
  const hint = el("p.quiet.small", "To measure, have the person stand upright and still, with their arms down or out.");
  const made = card(
    "Person",
    summary,
    lengths,
    hint,
    el("div.row", button("Measure now", measure, { kind: "primary" }), later, forget),
    problem,
  );
  return Object.assign(made, {
    update: ({ measures }) => show({ measures }),
    showDrive: (drive) => show({ drive }),
    showHeight: (height) => show({ height }),
  });
}
