// What is unread in this room: in the tab's title, the bar, the list of threads and the open thread.

import { action } from "../lib/dialogs.js";
import { byId, fill, show } from "../lib/dom.js";
import { place } from "./address.js";
import { room } from "./context.js";
import { loaded } from "./loaded.js";
import { hasShown, idsOnScreen } from "./mark-read.js";
import { view, watch } from "./state.js";
import { setTitle, unreadWords } from "./title.js";

const unread = loaded("unread", {
  // A name that was given up has no marker, and its machine may still watch the room.
  read: () =>
    room.api
      .get(`${room.own}/unread-threads`)
      .catch((error) => (error.status === 403 ? null : Promise.reject(error))),
  staleOn: { entry: true, read: true },
  restMs: 500,
});

/** The unread entries of these threads, or of all. @param {unknown[]} [threadIds] */
export const unreadIn = (threadIds) =>
  (unread.value?.threads ?? [])
    .filter((each) => threadIds?.includes(each.thread_id) ?? true)
    .flatMap((each) => each.entry_ids);

const total = () => unreadWords(unreadIn().length, unread.value?.has_more);

/** @param {string} id @param {string} words @param {number} entryId */
function link(id, words, entryId) {
  Object.assign(byId(id), { hidden: !words, href: `#entry=${entryId}` });
  show(byId(id), words, String);
}

watch(total, (words) => setTitle({ unread: words }));

view(() => {
  link("to-unread", total(), unreadIn()[0]);
  byId("all-read").hidden = !total();
  // A message may arrive above a tall round, or below where the reader has scrolled to.
  const onScreen = idsOnScreen();
  const ids = unreadIn([place.threadId]).filter((id) => !onScreen.has(id) && !hasShown(id));
  link("out-of-sight", ids.length ? `${unreadWords(ids.length)} in this thread` : "", ids[0]);
});

// Only as far as the page has counted, so that what has just come stays unread.
async function markAllRead() {
  await room.api.post(`${room.own}/read`, { through: Math.max(...unreadIn()) });
  byId("search").querySelector("a")?.focus();
  await unread.reload();
}

fill(byId("all-read"), action("Mark all as read", markAllRead, "quiet.wide"));
