// Starts the console.

import { ApiError } from "../api.js";
import { learnRole } from "../api/role.js";
import { stayConnected } from "../api/socket.js";
import { sentence, toast } from "../ui.js";
import { startHeader } from "./header.js";
import { startRouter } from "./router.js";
import { offerSignIn } from "./sign-in.js";

// Whatever the lab refuses is shown, so that no handler needs to catch it.
addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  if (error instanceof ApiError || error?.name === "AbortError") event.preventDefault();
  if (error instanceof ApiError && error.status !== 401) toast(sentence(error.message), "bad");
});

offerSignIn();
if (await learnRole()) {
  startHeader();
  startRouter();
  stayConnected();
} else {
  document.querySelector("main").replaceChildren();
}
