// The room's events. EventSource cannot send a bearer token, so this reads the stream itself.

import { ApiError } from "../lib/api.js";
import { closeFor, room } from "./context.js";
import { announce } from "./loaded.js";
import { page, slice } from "./state.js";
import { withSlot } from "./stream-slots.js";

// The relay sends at least a comment within this.
const SILENCE_MS = 45_000;
const POLL_MS = 5000;

export const connection = slice("connection", {
  stream: /** @type {"connecting" | "live" | "polling" | "dropped"} */ ("connecting"),
});

/** @param {Response} response */
async function* events(response) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const value = (/** @type {string} */ name) =>
        block
          .split("\n")
          .find((line) => line.startsWith(`${name}: `))
          ?.slice(name.length + 2);
      if (value("event")) yield [value("event"), JSON.parse(value("data") ?? "{}")];
    }
  }
}

// Everything is read again when a stream opens, which is why nothing is missed while there is none.
export async function follow() {
  let failures = 0;
  // The tab that someone has just turned to is the one that should be live.
  let turnedTo = !document.hidden;
  let wake = () => {};
  const onTurn = () => (turnedTo = !document.hidden) && wake();
  addEventListener("focus", onTurn);
  document.addEventListener("visibilitychange", onTurn);
  const rest = (/** @type {number} */ milliseconds) =>
    new Promise((resolve) => setTimeout((wake = () => resolve(null)), milliseconds));

  /** @param {AbortSignal} lost */
  async function stream(lost) {
    const over = new AbortController();
    try {
      const signal = AbortSignal.any([over.signal, lost, page.closed.signal]);
      const response = await room.api.send("GET", "/events", { signal, silence: SILENCE_MS });
      failures = 0;
      connection.stream = "live";
      announce();
      for await (const [kind, data] of events(response)) {
        if (kind === "end") return closeFor(data.error);
        announce(kind, data);
      }
    } catch (error) {
      if (error instanceof ApiError && !error.passing) return closeFor(error);
    } finally {
      over.abort();
      turnedTo = false;
    }
    connection.stream = lost.aborted ? "polling" : "dropped";
  }

  while (!page.closed.signal.aborted) {
    if (await withSlot(stream, turnedTo)) {
      await rest(Math.min(500 * 2 ** failures++, 4000) * (0.5 + Math.random()));
    } else if (!page.closed.signal.aborted) {
      connection.stream = "polling";
      if (!document.hidden) announce();
      await rest(POLL_MS);
    }
  }
}
