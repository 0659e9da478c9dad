// The open thread: a window onto its entries, which grows as it is scrolled and as entries arrive.

import { byId, fill, onReach, sync, text } from "../lib/dom.js";
import { aimAt, composeIn, holdComposer, onSent, refreshPreview } from "./composer.js";
import { learnNames, room, serialWithRetry } from "./context.js";
import { asShown, awaitsReader, drawEntry, fetchEntry } from "./entry.js";
import { place } from "./address.js";
import { markMatch } from "./match.js";
import { idsOnScreen, onScreenChange } from "./mark-read.js";
import { revealRequest, showRound } from "./round.js";
import { isAtEnd, keepEndInView } from "./scroll.js";
import { markOpen } from "./threads.js";

const READERS_EVERY_MS = 500;

// `work` is what has yet to be read. One loader does it in turn, so no old answer overwrites a newer.
const blank = (id) => ({
  id,
  entries: new Map(),
  readersAsOf: new Map(),
  // Placeholders whose answers are in the log. Only a permalink shows one.
  hidden: new Set(),
  linked: null,
  // Our own message, until it has been scrolled to.
  sent: null,
  older: false,
  newer: false,
  work: new Set(),
});
let thread = blank(null);
// How often a marker has moved. `readersAsOf` has this count for when each entry's recipients were fetched.
let markerMoves = 0;
let readersTimer = null;
// The entry that a link names, until it is known where that is.
let sought = null;

export const openThreadId = () => thread.id;

const ids = (shown) => [...shown.entries.keys()].sort((a, b) => a - b);

export function drawThread() {
  const log = byId("log");
  const atEnd = isAtEnd();
  const anchor = byId("entries").querySelector("article");
  const top = anchor?.offsetTop;
  const entries = ids(thread)
    .filter((id) => !thread.hidden.has(id) || id === thread.linked)
    .map((id) => asShown(thread.entries.get(id)));
  byId("older").hidden = !thread.older;
  byId("newer").hidden = !thread.newer;
  const pointed = byId("entries").querySelector(".pointed")?.id;
  sync(byId("entries"), entries, (entry) => entry.entry_id, drawEntry);
  if (pointed) byId(pointed)?.classList.add("pointed");
  if (anchor?.isConnected) log.scrollTop += anchor.offsetTop - top;
  if (atEnd && !thread.newer && !thread.target) log.scrollTop = log.scrollHeight;
}

async function read(shown, query) {
  const asOf = markerMoves;
  const page = await room.api.get("/rendered", {
    thread_id: shown.id,
    limit: 30,
    sender: room.sessionId,
    ...query,
  });
  learnNames([...page.entries, ...page.pinged]);
  shown.hidden = new Set(page.unsealed_placeholders);
  for (const entry of page.entries) {
    shown.entries.set(entry.entry_id, entry);
    shown.readersAsOf.set(entry.entry_id, asOf);
  }
  return page;
}

// The event does not say whose marker moved, so only what is on screen and still unread is asked about.
const staleReaders = (shown) =>
  [...idsOnScreen()].filter(
    (id) => awaitsReader(shown.entries.get(id)) && shown.readersAsOf.get(id) < markerMoves,
  );

const STEPS = {
  async title(shown) {
    shown.title = (await room.api.get(`/entries/${shown.id}`)).title;
  },
  async start(shown) {
    shown.older = (await read(shown, { before: shown.target && shown.target + 1 })).has_more;
    if (shown.target) await STEPS.newer(shown);
  },
  async older(shown) {
    shown.older = (await read(shown, { before: ids(shown)[0] })).has_more;
  },
  async newer(shown) {
    shown.newer = (await read(shown, { order: "oldest", after: ids(shown).at(-1) })).has_more;
  },
  async arrivals(shown) {
    if (shown.newer) return;
    while ((await read(shown, { order: "oldest", after: ids(shown).at(-1) })).has_more);
  },
  async readers(shown) {
    const asOf = markerMoves;
    for (const id of staleReaders(shown)) {
      shown.entries.get(id).recipients = (await room.api.get(`/entries/${id}/recipients`)).recipients;
      shown.readersAsOf.set(id, asOf);
    }
  },
  async again(shown) {
    const known = ids(shown);
    for (let after = known[0] - 1, more = known.length > 0; more;) {
      const page = await read(shown, { order: "oldest", after, before: known.at(-1) + 1 });
      [after, more] = [page.entries.at(-1)?.entry_id, page.has_more];
    }
  },
};

const load = serialWithRetry(async () => {
  const shown = thread;
  for (const step of shown.work) {
    shown.work.delete(step);
    try {
      // A number is an entry that has changed. Only now is it known whether an earlier step brought it.
      if (STEPS[step]) await STEPS[step](shown);
      else if (shown.entries.has(step)) await read(shown, { after: step - 1, before: step + 1 });
    } catch (error) {
      if (error.passing) shown.work = new Set([step, ...shown.work]);
      throw error;
    }
    if (shown !== thread) return;
    if (step === "title") fill(byId("thread-title"), text(shown.title));
    else drawThread();
    if (step === "start" && shown.target) point(shown.target);
    if (shown.entries.has(shown.sent)) {
      byId(`entry-${shown.sent}`)?.scrollIntoView({ block: "nearest" });
      shown.sent = null;
    }
  }
});

function want(...steps) {
  if (!thread.id) return;
  for (const step of steps) thread.work.add(step);
  load();
}

function point(entryId) {
  thread.linked = entryId;
  drawThread();
  document.querySelector(".entry.pointed")?.classList.remove("pointed");
  const entry = byId(`entry-${entryId}`);
  entry?.classList.add("pointed");
  const match = entry && markMatch(entry.querySelector(".markdown"));
  const isTall = entry?.offsetHeight > byId("log").clientHeight;
  if (isTall && match) match.scrollIntoView({ block: "center" });
  else entry?.scrollIntoView({ block: isTall ? "start" : "center" });
  thread.target = null;
  revealRequest(entryId);
}

function seek(entryId) {
  sought = entryId;
  holdComposer(entryId !== null);
}

export function openThread(id, target) {
  seek(null);
  thread = { ...blank(id), target };
  place.threadId = id;
  byId("thread-title").textContent = id ? "Loading…" : "New thread";
  drawThread();
  markOpen(id);
  composeIn(id);
  showRound(id);
  want("title", "start");
}

export async function openEntry(entryId) {
  seek(entryId);
  const known = thread.entries.get(entryId);
  let entry;
  try {
    entry = known ?? (await fetchEntry(entryId));
    if (!entry) throw new Error(`This room has no entry #${entryId}.`);
  } finally {
    // Something else may have been opened meanwhile.
    if (sought === entryId) {
      seek(null);
      if (known) point(entryId);
      else if (entry) openThread(entry.thread_id, entryId);
      aimAt(entry);
    }
  }
}

// A thread that was opened in its middle goes to its end.
function showSent({ entry_id }) {
  if (thread.newer) openThread(thread.id);
  thread.sent = entry_id;
  want("arrivals");
}

export function entryArrived(entry) {
  if (entry.thread_id === thread.id || entry.author_session_id === room.sessionId) refreshPreview();
  if (entry.thread_id !== thread.id) return;
  want("arrivals");
  // An answer to a post has no event of its own.
  if (entry.reply_to && entry.ping.includes(room.sessionId)) want(entry.reply_to);
}

function checkReadersSoon() {
  readersTimer ??= setTimeout(() => {
    readersTimer = null;
    if (staleReaders(thread).length) want("readers");
  }, READERS_EVERY_MS);
}

export function markerMoved() {
  markerMoves++;
  checkReadersSoon();
}

export function entryChanged(entryId) {
  if (entryId === thread.id) want("title");
  want(entryId);
  refreshPreview();
}

export const rereadThread = () => want("title", "again", "arrivals");

export function startThread() {
  keepEndInView();
  onSent(showSent);
  onScreenChange(checkReadersSoon);
  onReach(byId("older"), () => thread.older && want("older"));
  onReach(byId("newer"), () => thread.newer && want("newer"));
}
