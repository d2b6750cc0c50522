// Toasts and dialogs.

import { visitSignal } from "../api/visit.js";
import { notice } from "./content.js";
import { button, field, form } from "./controls.js";
import { el } from "./elements.js";

const MOST_TOASTS = 4;

export function toast(text, tone = "good") {
  const toasts = document.getElementById("toasts");
  const made = notice(text, tone, button("Dismiss", () => made.remove(), { kind: "plain small", icon: "close", hideLabel: true }));
  for (const earlier of [...toasts.children]) if (earlier.textContent === text) earlier.remove();
  toasts.append(made);
  if (toasts.children.length > MOST_TOASTS) toasts.firstChild.remove();
  setTimeout(() => made.remove(), tone === "bad" ? 12_000 : 4000);
}

/**
 * Resolves to whether it was accepted. If `submit` throws, the dialog says why and stays open.
 * One that is `required` cannot be cancelled.
 */
export function dialog(title, content, { accept = "OK", danger, submit, required } = {}) {
  const problem = el("p.bad", { role: "alert", hidden: true });
  const yes = el("button", { class: danger ? "danger" : "primary" }, accept);
  const no = !required && button("Cancel", () => box.close());

  async function accepted() {
    if (yes.ariaBusy) return;
    yes.ariaBusy = "true";
    try {
      await submit?.();
      box.close("accepted");
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: error.message });
    }
    yes.ariaBusy = null;
  }

  const body = form(".stack", accepted, el("h2", title), content, problem, el("footer.row", no, yes));
  const box = el("dialog", { "aria-label": title, closedby: required ? "none" : null }, body);
  document.body.appendChild(box).showModal();
  if (!required) visitSignal().addEventListener("abort", () => box.close());
  return new Promise((resolve) => {
    box.onclose = () => {
      box.remove();
      resolve(box.returnValue === "accepted");
    };
  });
}

export const confirm = (title, text, accept, { danger = true, submit } = {}) =>
  dialog(title, el("p.quiet", text), { accept, danger, submit });

/** Asks for one text, and resolves to it or to null. `submit` is given the text. */
export async function ask(title, label, { value = "", accept, submit } = {}) {
  const input = el("input", { value, required: true, autocomplete: "off" });
  return (await dialog(title, field(label, input), { accept, submit: () => submit?.(input.value) })) ? input.value : null;
}
