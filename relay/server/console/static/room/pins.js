// The room's pins: what every member is to keep in mind.

import { byId, h, sync, text } from "../lib/dom.js";
import { menu } from "../lib/menu.js";
import { room } from "./context.js";
import { loaded } from "./loaded.js";
import { view } from "./state.js";

const pins = loaded("pins", {
  read: async () => (await room.api.get("/pins")).entries,
  // Each pin and unpin is announced in a new thread.
  staleOn: { entry: (entry) => entry.entry_id === entry.thread_id, redaction: true },
  restMs: 500,
});

/** @param {number} entryId */
export const isPinned = (entryId) => Boolean(pins.value?.some((pin) => pin.entry_id === entryId));

/** An item for an entry's menu. @param {{ entry_id: number, redacted?: unknown }} entry */
export function pinAction({ entry_id, redacted }) {
  if (redacted) return null;
  const pinned = isPinned(entry_id);
  async function run() {
    if (pinned) await room.api.delete(`${room.own}/pins/${entry_id}`);
    else await room.api.put(`${room.own}/pins/${entry_id}`);
    await pins.reload();
  }
  const label = pinned ? "Unpin" : "Pin";
  return { label, name: `${label} #${entry_id}`, run };
}

/** @param {Api.Pin} pin */
const drawPin = (pin) =>
  h(
    "li.item.pin",
    {},
    h("a.two-lines", { href: `#entry=${pin.entry_id}` }, text(pin.text), pin.is_cut && "…"),
    h("span.actions", {}, menu(`Actions for the pin of #${pin.entry_id}`, [pinAction(pin)])),
    h("span.small.muted.clip", {}, text(pin.author_display_name)),
  );

view(() => {
  byId("pins").hidden = !pins.value?.length;
  sync(byId("pins-list"), pins.value ?? [], (pin) => pin.entry_id, drawPin);
});
