// Plays what the lab plays, as stereo. Unlike the rest of the page, it goes on in a hidden tab.

import { call, onLeave } from "./api.js";
import { el, icon } from "./ui.js";

const AHEAD_S = 0.15;
const MOST_AHEAD_S = 0.6;

function toBuffer(samples, sampleRate) {
  const buffer = new AudioBuffer({ numberOfChannels: 2, length: samples.length / 2, sampleRate });
  for (const side of [0, 1]) {
    const own = buffer.getChannelData(side);
    for (let index = 0; index < own.length; index++) own[index] = samples[2 * index + side] / 32768;
  }
  return buffer;
}

async function fetchPiece(source, after) {
  const response = await call("GET", `${source}?after=${after}`);
  const [end, sampleRate] = ["X-End", "X-Sample-Rate"].map((name) => Number(response.headers.get(name)));
  return { end, sampleRate, samples: new Int16Array(await response.arrayBuffer()) };
}

// The context runs at the lab's rate, and pieces start on its samples, so that they join without a click.
async function listen(source, signal) {
  let [context, after, next] = [null, 0, 0];
  while (!signal.aborted) {
    const piece = await fetchPiece(source, after).catch(() => null);
    if (!piece) await new Promise((resume) => setTimeout(resume, 500));
    if (!piece?.samples.length) continue;
    const { sampleRate } = piece;
    if (context?.sampleRate !== sampleRate) {
      context?.close();
      [context, next] = [new AudioContext({ sampleRate }), 0];
    }
    after = piece.end;
    const ahead = next / sampleRate - context.currentTime;
    if (ahead > MOST_AHEAD_S) continue; // this machine's clock is the slower
    if (ahead <= 0) next = Math.round((context.currentTime + AHEAD_S) * sampleRate);
    const node = new AudioBufferSourceNode(context, { buffer: toBuffer(piece.samples, sampleRate) });
    node.connect(context.destination);
    node.start(next / sampleRate);
    next += node.buffer.length;
  }
  context?.close();
}

export function listenButton(source = "/audio/stereo") {
  const button = el("button", { type: "button", "aria-pressed": false }, icon("sound"), "Listen");
  let listening = null;
  onLeave(() => listening?.abort());
  button.onclick = () => {
    listening?.abort();
    listening = listening ? null : new AbortController();
    button.ariaPressed = String(Boolean(listening));
    if (listening) listen(source, listening.signal);
  };
  return button;
}
