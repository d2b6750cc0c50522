// Asks for the token when the lab wants one.

import { call, tokenEvents, useToken } from "../api/calls.js";
import { dialog, el, field } from "../ui.js";

async function signIn() {
  const input = el("input", { type: "password", required: true, autocomplete: "current-password" });
  const hint = "Whoever set up the lab has it, as CYCLORAMA_TOKEN. It is kept until this tab is closed.";

  async function submit() {
    const token = input.value.trim();
    const wrong = new Error("That is not this lab's token.");
    if (/[^ -\xff]/.test(token)) throw wrong; // no header could carry it
    useToken(token);
    await call("POST", "/tickets", { path: "/live" }).catch((error) => {
      throw error.status === 401 ? wrong : error;
    });
  }

  await dialog("This lab is locked", field("Token", input, hint), { accept: "Sign in", submit, required: true });
  location.reload();
}

export const offerSignIn = () => tokenEvents.addEventListener("needed", signIn, { once: true });
