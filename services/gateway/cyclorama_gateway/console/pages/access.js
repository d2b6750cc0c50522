// The lab's tokens: making, listing and revoking them.

import { del, me, path, post, watch } from "../api.js";
import { badge, button, card, confirm, dateAndTime, dialog, el, facts, field, notice, select, sentence, table, toast } from "../ui.js";

const ROLES = {
  viewer: "Sees the status, the scene, the tracking and the screens, and changes nothing.",
  author: "Also edits the scene and its flow, but not lights, microphones, cameras, people or stories.",
  operator: "Does everything, and makes and revokes tokens.",
};

const when = (seconds) => seconds && dateAndTime(1000 * seconds);

async function make(onMade) {
  const name = el("input", { required: true, maxlength: 64, autocomplete: "off", autocapitalize: "off" });
  const role = select(Object.keys(ROLES).map((each) => [each, sentence(each)]));
  let made;
  const submit = async () => (made = await post("/tokens", { name: name.value.trim(), role: role.value }));
  const fields = [field("Name", name, "Whom or what it is for, such as lobby-screen"), field("Role", role)];
  if (!(await dialog("Make a token", fields, { accept: "Make it", submit }))) return;
  onMade();
  const token = el("textarea", { readonly: true, rows: 2, value: made.token, onfocus: () => token.select() });
  const hint = "Copy it now. The lab keeps only its hash, so it cannot be shown again.";
  await dialog(`The token ${made.name}`, field("Token", token, hint), { accept: "Done", required: true });
}

async function revoke(name, onRevoked) {
  const effect = name === me.name ? "You are using it, and will be signed out." : "Whoever uses it is cut off at once.";
  if (!(await confirm(`Revoke ${name}?`, effect, "Revoke"))) return;
  await del(path`/tokens/${name}`);
  onRevoked();
  toast(`Revoked ${name}.`);
}

export function mount(root) {
  const roles = card("Roles", facts(Object.fromEntries(Object.entries(ROLES).map(([role, about]) => [sentence(role), about]))));
  if (!me.locked) {
    const open = "This lab lets in anybody on its own machine. To lock it and make tokens, start it with CYCLORAMA_TOKEN set.";
    root.append(notice(open), roles);
    return;
  }
  const revoking = (name) => button("Revoke", () => revoke(name, watching.refresh), { kind: "small danger", "aria-label": `Revoke ${name}` });
  const tokens = table(
    [
      { title: "Name", cell: (_, name) => el("strong", name) },
      { title: "Role", cell: ({ role }) => badge(role, role === "operator" ? "warn" : "info") },
      { title: "Made", cell: ({ made }) => when(made) },
      { title: "Last used", cell: ({ last_used: used, sockets }) => (sockets ? badge("connected", "good") : when(used)) },
      { title: "Actions", class: "actions", cell: (_, name) => revoking(name) },
    ],
    "Only CYCLORAMA_TOKEN gets in so far.",
  );
  const trouble = el("div");
  const onError = (error) => trouble.replaceChildren(notice(sentence(error.message), "bad"));
  const watching = watch("/tokens", (now) => (trouble.replaceChildren(), tokens.update(now)), 2, { onError });
  const add = button("Make a token", () => make(watching.refresh), { kind: "small", icon: "add" });
  root.append(card({ title: "Tokens", actions: add }, tokens, trouble), roles);
}
