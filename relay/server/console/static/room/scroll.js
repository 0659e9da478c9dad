// A reader who is at the end of the thread stays there, as entries arrive and as the box below them grows.

import { byId } from "../lib/dom.js";

const NEAR_PX = 40;

// The log's height in the last frame. An entry may be drawn after the box has grown and before the next frame.
let height = 0;

export function isAtEnd() {
  const log = byId("log");
  return log.scrollHeight - log.scrollTop - Math.max(height, log.clientHeight) < NEAR_PX;
}

export function keepEndInView() {
  const log = byId("log");
  new ResizeObserver(() => {
    if (height > log.clientHeight && isAtEnd()) log.scrollTop = log.scrollHeight;
    height = log.clientHeight;
  }).observe(log);
}
