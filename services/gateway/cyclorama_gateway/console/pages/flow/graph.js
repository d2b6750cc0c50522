// The flow as nodes and wires. An entity is one node where it is read and another where it is written, so no wire runs backwards.

const MOST_NODES = 150;
const UNREADABLE = ["skeleton", "body"];

/**
 * A node has a `role`, a `name`, `inputs` and `outputs`. An input has the node that it comes `from`, and that one's `port`.
 * An output has a `source` if its value can be read.
 */
export function graphOf({ processors, bindings, datasets }) {
  const nodes = new Map();

  function node(role, name) {
    const id = `${role} ${name}`;
    if (!nodes.has(id)) nodes.set(id, { id, role, name, inputs: [], outputs: [], bindings: [] });
    return nodes.get(id);
  }

  function output(owner, label, source, kind) {
    const found = owner.outputs.findIndex((each) => each.label === label);
    return found >= 0
      ? found
      : owner.outputs.push({ label, kind, source: kind && !UNREADABLE.includes(kind) ? source : null }) - 1;
  }

  function connect(target, label, { source, owner, name, field, kind }, fault) {
    const role = { absent: "entity" }[owner] ?? owner ?? "missing";
    const from = node(role, owner ? name : source);
    const port = role === "processor" ? 0 : output(from, field || (owner ? "pose" : "not found"), source, kind);
    target.inputs.push({ label, from, port, kind, source, fault });
  }

  for (const [name, { type, output: kind, fault }] of Object.entries(processors)) {
    output(Object.assign(node("processor", name), { type, fault }), kind ?? "output", name, kind);
  }
  for (const [name, values] of Object.entries(datasets)) {
    const dataset = node("dataset", name);
    for (const [key, kind] of Object.entries(values)) output(dataset, key, `${name}.${key}`, kind);
  }
  for (const [name, { inputs }] of Object.entries(processors)) {
    for (const [label, wire] of Object.entries(inputs)) connect(node("processor", name), label, wire);
  }
  for (const binding of bindings) {
    const target = node("target", binding.entity);
    connect(target, binding.attribute, binding.input, binding.fault);
    target.bindings.push(binding);
  }
  return nodes;
}

/** These nodes, and all that `next` leads to from them. */
export function reached(starts, next) {
  const found = new Set(starts);
  for (const node of found) for (const other of next(node)) found.add(other);
  return found;
}

export const feeders = (node) => node.inputs.map(({ from }) => from);

/** For each node, those of `nodes` that read it. */
export function readersIn(nodes) {
  const readers = new Map(nodes.map((node) => [node, []]));
  for (const node of nodes) for (const from of feeders(node)) readers.get(from).push(node);
  return (node) => readers.get(node);
}

/** What has the text in its name, what follows that, and all that those need; as much of it as can be drawn. */
export function excerpt(graph, text) {
  const all = [...graph.values()];
  const matches = ({ name, type = "", inputs }) =>
    [name, type, ...inputs.map(({ source }) => source)].some((each) => each.toLowerCase().includes(text));
  const wanted = reached(all.filter(matches), readersIn(all));
  const shown = new Set();
  const targetsFirst = [...wanted].sort((a, b) => (b.role === "target") - (a.role === "target"));
  for (const node of targetsFirst) {
    if (shown.size >= MOST_NODES) break;
    for (const needed of reached([node], feeders)) shown.add(needed);
  }
  return { nodes: [...shown], omitted: [...wanted].filter((node) => !shown.has(node)).length };
}
