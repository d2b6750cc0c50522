// For sliders, which change faster than the lab answers.

/** While one change is on its way, only the newest of those that follow it is kept. */
export function newestOnly(send) {
  let [waiting, busy] = [[], false];
  return async (value) => {
    waiting = [value];
    if (busy) return;
    busy = true;
    try {
      while (waiting.length) await send(waiting.pop());
    } finally {
      busy = false;
    }
  };
}
