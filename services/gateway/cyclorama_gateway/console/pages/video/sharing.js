// Sends this browser's screen or camera to the lab, one picture at a time. It goes on while other pages are open.

import { call, del, path } from "../../api.js";
import { sentence, toast } from "../../ui.js";

const [LONGEST_SIDE, RESTING_MS] = [1920, 500];
const KINDS = {
  screen: { rate: 15, open: (video) => navigator.mediaDevices.getDisplayMedia({ video }) },
  camera: { rate: 30, open: (video) => navigator.mediaDevices.getUserMedia({ video: { ...video, width: 1280, height: 720 } }) },
};
const me = Math.random().toString(36).slice(2);

/** The streams that are being sent, by the source's name. */
export const shares = new Map();

/** Browsers offer it only to pages from localhost or over HTTPS, and phones share no screen. */
export const canShare = (kind) => Boolean(navigator.mediaDevices?.[kind === "screen" ? "getDisplayMedia" : "getUserMedia"]);

export function stopSharing(name) {
  for (const track of shares.get(name)?.getTracks() ?? []) track.stop();
  shares.delete(name);
}

export async function share(name, kind) {
  const { rate, open } = KINDS[kind];
  const stream = await open({ frameRate: rate }).catch((error) => {
    toast(`The browser gave no ${kind}: ${error.message}`, "warn");
  });
  if (!stream) return;
  const isNew = !shares.has(name);
  stopSharing(name);
  shares.set(name, stream);
  send(name, stream, rate)
    .catch((error) => toast(sentence(`sharing has stopped: ${error.message}`), "bad"))
    .finally(() => end(name, stream));
  if (isNew) toast(`Sharing this ${kind} as ${name}`);
}

function end(name, stream) {
  if (shares.get(name) === stream) stopSharing(name);
  if (!shares.has(name)) del(path`/videos/${name}/picture?by=${me}`).catch(() => {}); // it lapses by itself too
}

async function send(name, stream, rate) {
  const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
  const coder = new Worker(new URL("coder.js", import.meta.url));
  const ask = (order, ...moved) =>
    new Promise((resolve, reject) => {
      coder.onmessage = ({ data }) => resolve(data);
      coder.onerror = () => reject(new Error("this browser cannot make the pictures"));
      coder.postMessage(order, moved);
    });
  try {
    await video.play();
    while (stream.active) {
      const began = performance.now();
      const bitmap = await grab(video).catch(() => null); // there is none while it changes its size
      const blob = bitmap && (await ask({ bitmap }, bitmap));
      const isWanted = blob && (await put(name, blob, (performance.now() - began) / 1000));
      await ask({ pause: began + (isWanted ? 1000 / rate : RESTING_MS) - performance.now() });
    }
  } finally {
    coder.terminate();
  }
}

function grab(video) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const [resizeWidth, resizeHeight] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
  return createImageBitmap(video, { resizeWidth, resizeHeight, resizeQuality: "high" });
}

/** Resolves to whether anything shows it. A gateway that is restarting is waited out. */
async function put(name, blob, age) {
  try {
    const response = await call("PUT", path`/videos/${name}/picture?by=${me}&age=${Math.min(age, 2).toFixed(3)}`, blob);
    return (await response.json()).wanted;
  } catch (error) {
    if (error.status === 0 || error.status === 503) return false;
    throw error;
  }
}
