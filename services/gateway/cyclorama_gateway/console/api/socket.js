// Keeps one WebSocket to the gateway open, and opens another whenever it is lost.

import { post } from "./calls.js";

const PATIENCE_MS = 5000;
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [250, 3000];
const NEWLINE = 10;

/** It tells of `open`, `lost` and each `message`. */
export const connection = new EventTarget();
let socket = null;

/** While there is no socket, orders are dropped. */
export const send = (order) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(order));

function decode(data) {
  if (typeof data === "string") return JSON.parse(data);
  const bytes = new Uint8Array(data);
  const end = bytes.indexOf(NEWLINE);
  const message = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return { ...message, body: new Blob([bytes.subarray(end + 1)], { type: message.headers["content-type"] }) };
}

// Resolves when it is lost. A network that just goes quiet, as Wi-Fi does, closes nothing: hence the ping.
function use(url, opened) {
  const own = new WebSocket(new URL(url, location.href.replace("http", "ws")));
  own.binaryType = "arraybuffer";
  let silences = 0;
  own.onopen = () => {
    socket = own;
    opened();
    connection.dispatchEvent(new Event("open"));
  };
  own.onmessage = ({ data }) => {
    silences = 0;
    connection.dispatchEvent(new MessageEvent("message", { data: decode(data) }));
  };
  return new Promise((lost) => {
    const timer = setInterval(() => (++silences > 2 ? own.onclose() : silences > 1 && send({ type: "ping" })), PATIENCE_MS);
    own.onclose = () => {
      clearInterval(timer);
      socket = own.onopen = own.onmessage = own.onclose = null;
      own.close();
      lost();
    };
  });
}

export async function stayConnected() {
  for (let pause = FIRST_RETRY_MS; ; pause = Math.min(2 * pause, LAST_RETRY_MS)) {
    const ticket = await post("/tickets", { path: "/live" }, { signal: AbortSignal.timeout(2 * PATIENCE_MS) }).catch((error) => error);
    if (ticket.status === 401) return; // signing in loads the console afresh
    if (ticket.url) await use(ticket.url, () => (pause = FIRST_RETRY_MS / 2));
    connection.dispatchEvent(new Event("lost"));
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
