// Loads the console afresh if one of its files fails to arrive. A browser says nothing of that, and never asks again.
// This is no module, so that it depends on no other file and runs before them.

{
  const [TRIES, MOST_TRIES, PAUSE_MS] = ["loads", 3, 1000];
  const noting = new AbortController();
  let isWhole = true;

  const note = ({ target }) => target.matches?.("script, link") && (isWhole = false);
  const gatewayAnswers = () => fetch("/").then(({ ok }) => ok, () => false);

  async function mend() {
    noting.abort();
    const tries = Number(sessionStorage.getItem(TRIES));
    sessionStorage.removeItem(TRIES);
    if (isWhole || tries >= MOST_TRIES) return;
    do await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    while (!(await gatewayAnswers())); // or the browser's own error page would take this one's place
    sessionStorage.setItem(TRIES, tries + 1);
    location.reload();
  }

  addEventListener("error", note, { capture: true, signal: noting.signal });
  addEventListener("load", mend);
}
