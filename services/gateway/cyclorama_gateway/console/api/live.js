import { call } from "./calls.js";
import { onLeave } from "./visit.js";

export const connection = new EventTarget();

export function watch(path, callback, every = 0.5, { onError, lasting } = {}) {
  let [wanted, last] = [true, null];
  const stop = () => (wanted = false);
  stop.change = (now) => (path = now);
  if (!lasting) onLeave(stop);
  (async () => {
    while (wanted) {
      const response = await call("GET", path).catch((error) => void (wanted && onError?.(error), (last = null)));
      if (response?.headers.get("Content-Type") === "application/json") {
        if (last !== (last = await response.text()) && wanted) await Promise.try(callback, JSON.parse(last)).catch(reportError);
      } else if (response && wanted) await callback(await response.blob());
      await new Promise((resume) => setTimeout(resume, 1000 * (response ? every : 1)));
    }
  })();
  return stop;
}

export function subscribe() {}
