// The room's events. EventSource cannot send a bearer token, so this reads the stream itself.

import { close, room } from "./room-context.js";

// The relay sends at least a comment well within this.
const SILENCE_MS = 60_000;

async function* events(response, heard) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    heard();
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const value = (name) =>
        block
          .split("\n")
          .find((line) => line.startsWith(`${name}: `))
          ?.slice(name.length + 2);
      if (value("event")) yield [value("event"), JSON.parse(value("data"))];
    }
  }
}

// `opened` must read everything again, which is why nothing is missed between two connections.
export async function follow({ opened, dropped, event }) {
  for (let failures = 0; !room.closed.signal.aborted; failures++) {
    const silence = new AbortController();
    let timer;
    const heard = () => {
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), SILENCE_MS);
    };
    try {
      heard();
      const signal = AbortSignal.any([silence.signal, room.closed.signal]);
      const response = await room.api.send("GET", "/events", { signal });
      failures = 0;
      opened();
      for await (const [kind, data] of events(response, heard)) {
        if (kind === "end") return close(data.error.message);
        event(kind, data);
      }
    } catch (error) {
      if (error.status && !error.passing) return close(error.message);
    } finally {
      clearTimeout(timer);
      silence.abort();
    }
    if (room.closed.signal.aborted) return;
    dropped();
    await new Promise((resolve) =>
      setTimeout(resolve, Math.min(500 * 2 ** failures, 4000) * (0.5 + Math.random())),
    );
  }
}
