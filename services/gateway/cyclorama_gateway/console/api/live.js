// Watches and subscriptions. They outlive the socket, and a hidden tab watches nothing.

import { ApiError } from "./calls.js";
import { connection, send } from "./socket.js";
import { visitSignal } from "./visit.js";

const feeds = new Map();
let lastId = 0;

const isWanted = (order) => order.type === "subscribe" || !document.hidden;

function start(order, take, { onError, lasting }) {
  const feed = { order: { ...order, id: ++lastId }, take, onError };
  const { id } = feed.order;
  const visit = lasting ? null : visitSignal();
  feed.ask = () => feeds.has(id) && isWanted(order) && send(feed.order);
  feed.stop = () => {
    visit?.removeEventListener("abort", feed.stop);
    if (feeds.delete(id)) send({ type: "stop", id });
  };
  visit?.addEventListener("abort", feed.stop);
  feeds.set(id, feed);
  feed.ask();
  return feed;
}

/**
 * Calls back with what a GET of the path gives, at once and then whenever that changes, looking `every` so many
 * seconds. A picture is a `Blob`. The next one is not sent until the callback has finished.
 * It returns the function that stops it, which also has `change(path)` and `refresh()`.
 */
export function watch(path, callback, every = 0.5, options = {}) {
  function take({ status, body, path: asked }) {
    const isPicture = body instanceof Blob; // a late one is better than none
    if (asked !== feed.order.path && !isPicture) return undefined;
    return status < 300 ? callback(body) : options.onError?.(new ApiError(body.detail ?? `status ${status}`, status));
  }

  function change(now) {
    if (now === feed.order.path) return;
    feed.order.path = now;
    feed.ask();
  }

  const feed = start({ type: "watch", path, every }, take, options);
  return Object.assign(feed.stop, { change, refresh: feed.ask });
}

/** Calls back with each of the "signals" or "buttons", in order. It returns the function that stops it. */
export const subscribe = (events, callback, options = {}) =>
  start({ type: "subscribe", events }, (message) => message.events.forEach((event) => callback(event)), options).stop;

connection.addEventListener("open", () => feeds.forEach((feed) => feed.ask()));

connection.addEventListener("message", async ({ data: message }) => {
  const feed = feeds.get(message.id);
  if (message.type === "error") {
    const error = new ApiError(message.detail, 400);
    if (!feed?.onError) throw error;
    feed.onError(error);
  } else if (feed) {
    try {
      await feed.take(message);
    } finally {
      send({ type: "ack", id: message.id });
    }
  }
});

document.addEventListener("visibilitychange", () => {
  for (const { order } of feeds.values()) {
    if (order.type === "watch") send(document.hidden ? { type: "stop", id: order.id } : order);
  }
});
