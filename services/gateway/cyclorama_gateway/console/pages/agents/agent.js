// One agent: its faults, variables, timers and signals.

import { patch, path, post, watch } from "../../api.js";
import { button, card, confirm, el, facts, field, fill, fixed, form, keyed, notice, setValue, toast, toggle } from "../../ui.js";
import { parsed } from "../common/values.js";

function variable(agent, name, first) {
  const set = (value) => patch(path`/agents/${agent}/state`, { [name]: value });
  const isText = typeof first === "string";
  const control = typeof first === "boolean" ? toggle(first, set) : el("input", { type: "text", spellcheck: "false" });
  const update = (value) => setValue(control, isText || typeof value === "boolean" ? value : JSON.stringify(value));

  async function submit() {
    await set(isText ? control.value : parsed(control.value));
    control.blur(); // so that it follows the agent again
  }

  return Object.assign(form("", submit, field(name, control)), { update });
}

export function agentCard(name) {
  const [faults, about, variables, signals] = [el("div.stack"), el("div"), el("div.agent-variables"), el("div.row")];
  const value = el("input", { type: "text", spellcheck: "false" });

  async function send(signal) {
    await post(path`/agents/${name}/signals/${signal}`, { value: parsed(value.value) });
    toast(`Sent ${signal} to ${name}.`);
    feed.refresh();
  }

  async function restart() {
    if (await confirm(`Restart ${name}?`, "It forgets its state, timers and faults.", "Restart")) {
      await post(path`/agents/${name}/restart`);
    }
  }

  function update(agent) {
    const timers = Object.entries(agent.timers).map(([action, left]) => `${action} in ${fixed(left, 1)} s`);
    const kindOf = (each) => (["string", "boolean"].includes(typeof each) ? typeof each : "json");
    const entries = Object.entries(agent.state).map(([key, each]) => [`${kindOf(each)} ${key}`, each]);
    fill(faults, agent.faults.map((fault) => notice(fault, agent.stopped ? "bad" : "warn")));
    fill(about, facts({ Kind: agent.kind, Story: agent.story || null, Timers: timers.join(", ") || "none" }));
    keyed(variables, entries, (key, first) => variable(name, key.slice(key.indexOf(" ") + 1), first));
    keyed(signals, agent.signals.map((signal) => [signal]), (signal) => button(signal, () => send(signal), { kind: "small" }));
    [faults.hidden, setting.hidden, sending.hidden] = [!agent.faults.length, !entries.length, !agent.signals.length];
  }

  function onError(error) {
    fill(faults, notice(error.message, "warn")).hidden = false;
  }

  const hint = 'Such as 3, some text, or {"by": "main"} for named arguments.';
  const setting = el("div.stack", el("h3", "Variables"), variables, el("p.quiet.small", "Press Enter to set one."));
  const sending = el("div.stack", el("h3", "Send a signal"), signals, field("With the value", value, hint));
  const feed = watch(path`/agents/${name}`, update, 0.2, { onError });
  const made = card(
    { title: name, actions: [button("Restart", restart, { kind: "small" })] },
    faults,
    about,
    setting,
    sending,
  );
  return Object.assign(made, { stop: feed });
}
