// A visit lasts from opening a page to leaving it. What the page started ends with it.

let visit = new AbortController();

export const visitSignal = () => visit.signal;

export const onLeave = (callback) => visit.signal.addEventListener("abort", callback);

export function leave() {
  visit.abort();
  visit = new AbortController();
}
