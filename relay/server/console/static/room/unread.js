// What is unread in this room: in the tab's title, the bar, the list of threads and the open thread.

import { action } from "../lib/dialogs.js";
import { byId, fill } from "../lib/dom.js";
import { room, serialWithRetry } from "./context.js";
import { hasShown, idsOnScreen, onScreenChange } from "./mark-read.js";
import { openThreadId } from "./thread.js";
import { markUnread } from "./threads.js";
import { setTitle, unreadWords } from "./title.js";

const GATHER_MS = 500;

/** @type {{ threads: { thread_id: number, entry_ids: number[] }[], has_more: boolean }} */
let unread = { threads: [], has_more: false };
let timer = null;

function link(id, words, entryId) {
  Object.assign(byId(id), { hidden: !words, textContent: words, href: `#entry=${entryId}` });
}

// A message may arrive above a tall round, or below where the reader has scrolled to.
function drawOutOfSight() {
  if (room.closed.signal.aborted) return;
  const here = unread.threads.find((each) => each.thread_id === openThreadId());
  const onScreen = idsOnScreen();
  const ids = (here?.entry_ids ?? []).filter((id) => !onScreen.has(id) && !hasShown(id));
  link("out-of-sight", ids.length ? `${unreadWords(ids.length)} in this thread` : "", ids[0]);
}

function draw() {
  const ids = unread.threads.flatMap((each) => each.entry_ids);
  const words = unreadWords(ids.length, unread.has_more);
  setTitle({ unread: words });
  link("to-unread", words, ids[0]);
  byId("all-read").hidden = !words;
  markUnread(new Map(unread.threads.map((each) => [each.thread_id, each.entry_ids.length])));
  drawOutOfSight();
}

const load = serialWithRetry(async () => {
  // A name that was given up has no marker, and its machine may still watch the room.
  unread = await room.api
    .get(`${room.own}/unread-threads`)
    .catch((error) => (error.status === 403 ? { threads: [], has_more: false } : Promise.reject(error)));
  draw();
});

// A burst of events is one call.
export function refreshUnread() {
  timer ??= setTimeout(() => {
    timer = null;
    load();
  }, GATHER_MS);
}

// Only as far as the page has counted, so that what has just come stays unread.
async function markAllRead() {
  const through = Math.max(...unread.threads.flatMap((each) => each.entry_ids));
  await room.api.post(`${room.own}/read`, { through });
  byId("search").querySelector("a").focus();
  await load();
}

export function startUnread() {
  fill(byId("all-read"), action("Mark all as read", markAllRead, "quiet.wide"));
  onScreenChange(drawOutOfSight);
  addEventListener("hashchange", () => setTimeout(drawOutOfSight));
}
