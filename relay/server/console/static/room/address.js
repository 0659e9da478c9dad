// Where the reader is. The address says it, as in #thread=4, and the parts are drawn from it.

import { slice } from "./state.js";

/** @type {Map<string, string>} */
const panes = new Map();

export const place = slice("place", {
  // The address's route and its number: "thread" and 4.
  kind: "",
  number: /** @type {number | null} */ (null),
  // How many links have been followed. One to where the reader is already counts too.
  visit: 0,
  // The one that a narrow screen shows.
  pane: "threads",
  // Null for a new thread, and undefined until it is known which thread a link leads to.
  threadId: /** @type {number | null | undefined} */ (undefined),
  // The link that opened it. Its entry is undefined if the room has no such entry.
  linked: /** @type {{ visit: number, entry: Api.RenderedEntry | undefined } | null} */ (null),
  // The reader's latest message in it, to which it is scrolled.
  sent: /** @type {number | null} */ (null),
});

/** Let `#kind` and `#kind=4` be addresses. @param {string} kind @param {string} pane */
export const route = (kind, pane) => panes.set(kind, pane);

/** @returns Whether the address is one of the routes. */
export function followAddress() {
  const [, kind = "", number] = location.hash.match(/^#([a-z-]+)(?:=(\d{1,15}))?$/) ?? [];
  const pane = location.hash ? panes.get(kind) : "threads";
  if (pane)
    Object.assign(place, { kind, number: number ? Number(number) : null, pane, visit: place.visit + 1 });
  return Boolean(pane);
}
