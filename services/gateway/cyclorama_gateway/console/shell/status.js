// The lab's status, watched once for the whole console, and its latency over the last minutes.

import { watch } from "../api.js";
import { visitSignal } from "../api/visit.js";

export const HISTORY_S = 120;
/** Each is `{seconds, latency}`, by the page's clock. */
export const history = [];
const changes = new EventTarget();
let latest = null;

/** Calls back now, if the status is known, and at each change until the page is left. */
export function onStatus(callback, { lasting } = {}) {
  changes.addEventListener("change", () => callback(latest), lasting ? {} : { signal: visitSignal() });
  if (latest) callback(latest);
}

function take(status) {
  const seconds = performance.now() / 1000;
  history.push({ seconds, latency: status.latency });
  while (history[0].seconds < seconds - HISTORY_S) history.shift();
  latest = status;
  changes.dispatchEvent(new Event("change"));
}

export const followStatus = (onError) => watch("/status", take, 0.5, { lasting: true, onError });
