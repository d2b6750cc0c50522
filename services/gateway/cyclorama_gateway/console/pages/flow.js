// The dataflow graph: what follows what, with its values, and the means to rewire it.

import { watch } from "../api.js";
import { badge, button, card, count, el, fill, segments, table } from "../ui.js";
import { editBinding, removeBinding } from "./common/binding.js";
import { entityLink } from "./common/values.js";
import { editDataset, editProcessor, removeProcessor } from "./flow/dialogs.js";
import { graphView } from "./flow/drawing.js";
import { excerpt, graphOf } from "./flow/graph.js";
import { wornCard } from "./flow/worn.js";

export const styled = true;

const MAKERS = { site: "site file", script: "script", user: "operator" };
const ZOOMS = [
  ["fit", "Fit"],
  ["full", "100%"],
];

const maker = ({ origin, fault }) =>
  fault ? el("span", { title: fault }, badge("cannot run", "bad")) : el("span.quiet", MAKERS[origin] ?? origin);

const actions = (what, edit, remove) => [
  button(`Change ${what}`, edit, { kind: "small plain", icon: "edit", hideLabel: true }),
  button(`Remove ${what}`, remove, { kind: "small plain", icon: "remove", hideLabel: true }),
];

export function mount(root, search = "") {
  let wiring = { processors: {}, bindings: [], datasets: {} };
  const sourceOf = (entity, attribute) =>
    wiring.bindings.find((each) => each.entity === entity && each.attribute === attribute)?.input.source;
  const rebind = (entity, attribute) => editBinding({ entity, attribute, source: sourceOf(entity, attribute) });
  const reconfigure = (name) => editProcessor(wiring, name);
  const [worn, graph, leftOut] = [
    wornCard(),
    graphView({ rebind, reconfigure, editDataset }),
    el("p.quiet.small", { role: "status" }),
  ];
  const filter = el("input.grow", {
    type: "search",
    value: search,
    placeholder: "Find by name",
    "aria-label": "Find in the flow",
    oninput: show,
  });

  const bindings = table(
    [
      { title: "Attribute", cell: ({ entity, attribute }) => [entityLink(entity), " ", attribute] },
      { title: "Follows", cell: ({ input }) => input.source },
      { title: "From", cell: maker },
      {
        title: "Actions",
        class: "actions",
        cell: ({ entity, attribute }) =>
          actions(
            `binding ${entity}/${attribute}`,
            () => rebind(entity, attribute),
            () => removeBinding(entity, attribute, sourceOf(entity, attribute)),
          ),
      },
    ],
    "No bindings.",
  );
  const processors = table(
    [
      { title: "Name", cell: (_, name) => name },
      { title: "Type", cell: ({ type }) => type },
      { title: "From", cell: maker },
      {
        title: "Actions",
        class: "actions",
        cell: (_, name) =>
          actions(
            `processor ${name}`,
            () => reconfigure(name),
            () => removeProcessor(name),
          ),
      },
    ],
    "No processors.",
  );

  function show() {
    const whole = graphOf(wiring);
    const { nodes, omitted } = excerpt(whole, filter.value.trim().toLowerCase());
    worn.update(whole);
    graph.update(nodes);
    fill(leftOut, omitted > 0 && `${count(omitted, "more node")} not shown. Narrow the search to see them.`);
    bindings.update(nodes.flatMap((node) => node.bindings).map((each) => [`${each.entity}/${each.attribute}`, each]));
    processors.update(
      nodes.filter(({ role }) => role === "processor").map(({ name }) => [name, wiring.processors[name]]),
    );
  }

  const add = (what, action) => button(what, action, { icon: "add", "aria-label": `Add a ${what.toLowerCase()}` });
  const tools = el(
    "div.row",
    filter,
    add("Binding", () => editBinding()),
    add("Processor", () => editProcessor(wiring)),
    add("Dataset", () => editDataset()),
  );
  const size = matchMedia("(orientation: portrait)").matches ? "full" : "fit"; // fitted, it would be too small to tap
  root.append(
    worn,
    card({ title: "Graph", actions: [segments("Size", ZOOMS, size, graph.zoom)] }, tools, graph, leftOut),
    el("div.columns", card("Bindings", el("div.scroll", bindings)), card("Processors", el("div.scroll", processors))),
  );
  graph.zoom(size);
  watch("/flow", (now) => ((wiring = now), show()), 0.5);
}
