// The tab's title. The counts come first, since a narrow tab shows only the beginning.

import { slice } from "./state.js";

const parts = slice("title", { needs: "", unread: "", name: document.title.split(" · ")[0] });

/** @param {Partial<typeof parts>} changes */
export function setTitle(changes) {
  const { needs, unread, name } = Object.assign(parts, changes);
  document.title = [needs, unread, name, "Council Relay"].filter(Boolean).join(" · ");
}

/** @param {number} count @param {boolean} [more] Whether the relay stopped counting. */
export const unreadWords = (count, more) => (count ? `${count}${more ? "+" : ""} unread` : "");
