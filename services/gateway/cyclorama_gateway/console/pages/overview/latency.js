// A chart of each stage's latency over the last minutes.

import { HISTORY_S, history } from "../../shell/status.js";
import { card, el, fill, fixed, segments, svg, table, words } from "../../ui.js";

const STAGES = {
  sample_to_swap: "From the head's reading until the frame is shown",
  sample_to_submit: "From the head's reading until the frame is drawn",
  sample_to_latch: "How old the head's reading is when a frame takes it",
  latch_to_submit: "Drawing the participant's own screens",
  latch_to_walls: "Until the last wall has drawn",
  latch_to_swap: "From taking the reading until the frame is shown",
  frame_work: "The participant's work for one frame",
  swap_skew: "From the first screen's swap to the last one's",
};
const GAP_S = 3;
const STEPS = 4;
const SPANS_S = [15, 30, 60];

const colour = (stage) => `var(--series-${(Object.keys(STAGES).indexOf(stage) + 8) % 8 + 1})`;

/** The least of 1, 2 or 5 times a power of ten whose steps reach that high. */
function stepFor(highest) {
  const least = Math.max(highest, 0.04) / STEPS;
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** In seconds before now and milliseconds. Where nothing was heard, the line breaks. */
function line(stage, part, now) {
  let before = -Infinity;
  const points = history.filter(({ latency }) => latency[stage]?.[part] != null);
  return points.map(({ seconds, latency }) => {
    const pen = seconds - before > GAP_S ? "M" : "L";
    before = seconds;
    return `${pen}${(seconds - now).toFixed(2)} ${-latency[stage][part]}h0`;
  }).join("");
}

export function latencyCard() {
  let part = "p50";
  const left = new Set();
  const [plot, scale] = [svg("svg", { preserveAspectRatio: "none" }), el("div.scale")];
  const oldest = el("span");
  const times = el("div.times", oldest, el("span", "now"));
  const chart = el("div.chart", { role: "img", "aria-label": "Each stage's latency over time, as in the table" }, scale, plot, times);

  function draw() {
    const { seconds: now, latency = {} } = history.at(-1) ?? {};
    const shown = Object.keys(latency).filter((stage) => !left.has(stage));
    const step = stepFor(Math.max(0, ...history.flatMap((past) => shown.map((stage) => past.latency[stage]?.[part] ?? 0))));
    const marks = Array.from({ length: STEPS + 1 }, (_, index) => (STEPS - index) * step);
    const span = SPANS_S.find((seconds) => seconds >= now - history[0]?.seconds) ?? HISTORY_S;
    fill(oldest, `${span} s ago`);
    plot.setAttribute("viewBox", `${-span} ${-marks[0]} ${span} ${marks[0]}`);
    plot.replaceChildren(
      svg("path.rules", { d: marks.map((mark) => `M0 ${-mark}h${-span}`).join("") }),
      ...shown.map((stage) => svg("path", { d: line(stage, part, now), dataset: { stage }, style: { stroke: colour(stage) } })),
    );
    fill(scale, marks.map((mark) => el("span", Number(mark.toPrecision(3)))));
  }

  function key(_, stage) {
    function onchange() {
      if (!left.delete(stage)) left.add(stage);
      draw();
    }
    const box = el("input", { type: "checkbox", checked: !left.has(stage), onchange, style: { "accent-color": colour(stage) } });
    return el("label.row", { title: STAGES[stage] }, box, words(stage));
  }

  const legend = table(
    [
      { title: "Stage", cell: key },
      { title: "Median", class: "number", cell: (spread) => fixed(spread.p50, 2) },
      { title: "99%", class: "number", cell: (spread) => fixed(spread.p99, 2) },
    ],
    "No frames are being made.",
  );

  function update({ latency }) {
    legend.update(Object.entries(latency).filter(([, spread]) => spread.p50 != null));
    draw();
  }

  const parts = segments("Chart", [["p50", "Median"], ["p99", "99%"]], part, (chosen) => {
    part = chosen;
    draw();
  });
  return Object.assign(card({ title: "Latency, ms", actions: parts }, el("div.latency", chart, legend)), { update });
}
