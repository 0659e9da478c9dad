// The open thread: a window onto its entries, which grows as it is scrolled and as entries arrive.

import { toast } from "../lib/dialogs.js";
import { byId, onReach, show, sync, text } from "../lib/dom.js";
import { place, route } from "./address.js";
import { learnNames, opened, PAGE, room } from "./context.js";
import { asShown, awaitsReader, drawEntry, fetchEntry } from "./entry.js";
import { isPassing, onEvents, pause, serialWithRetry } from "./loaded.js";
import { markMatch } from "./match.js";
import { idsOnScreen } from "./mark-read.js";
import { followArrivals, hold } from "./scroll.js";
import { changed, slice, view, watch } from "./state.js";
import { newestThread, titleOf } from "./threads.js";

const READERS_EVERY_MS = 500;

/**
 * A number is an entry that has changed.
 * @typedef {"title" | "start" | "older" | "newer" | "arrivals" | "readers" | "again" | number} Step
 * @typedef {ReturnType<typeof blank>} Shown
 */

/** @param {number | null | undefined} id @param {number} [target] The entry around which it opens. */
const blank = (id, target) => ({
  id,
  target,
  title: /** @type {string | undefined} */ (undefined),
  entries: /** @type {Map<number, Api.RenderedEntry>} */ (new Map()),
  // How often a marker had moved when each entry's recipients were fetched.
  readersAsOf: /** @type {Map<number, number>} */ (new Map()),
  // Placeholders whose answers are in the log. Only a permalink shows one.
  hidden: /** @type {Set<number>} */ (new Set()),
  older: false,
  newer: false,
  // What has yet to be read. One loader does it in turn, so no old answer overwrites a newer.
  work: /** @type {Set<Step>} */ (new Set()),
  load: async () => {},
});

const thread = slice("thread", {
  shown: blank(undefined),
  markerMoves: 0,
  // The last visit that was followed, and the thread to go back to if a link leads nowhere.
  visit: 0,
  former: /** @type {number | null | undefined} */ (undefined),
  // The drawings in which the search's words were marked.
  marked: /** @type {WeakSet<Element>} */ (new WeakSet()),
});

/** @param {Shown} shown */
const ids = (shown) => [...shown.entries.keys()].sort((a, b) => a - b);

/** @param {Shown} shown @param {Api.Route<"GET /relay/v1/rooms/{room_id}/rendered">["query"]} query */
async function fetchPage(shown, query) {
  const asOf = thread.markerMoves;
  const whose = { thread_id: shown.id ?? undefined, limit: PAGE, sender: room.sessionId };
  return { ...(await room.api.get("/rendered", { ...whose, ...query })), asOf };
}

/** @param {Shown} shown @param {Awaited<ReturnType<typeof fetchPage>>} page @returns Whether there is more. */
function take(shown, page) {
  learnNames([...page.entries, ...page.pinged]);
  shown.hidden = new Set(page.unsealed_placeholders);
  for (const entry of page.entries) {
    shown.entries.set(entry.entry_id, entry);
    shown.readersAsOf.set(entry.entry_id, page.asOf);
  }
  changed();
  return page.has_more;
}

/** @type {(...request: Parameters<typeof fetchPage>) => Promise<boolean>} */
const read = async (shown, query) => take(shown, await fetchPage(shown, query));

// The event does not say whose marker moved, so only what is on screen and still unread is asked about.
/** @param {Shown} shown */
const staleReaders = (shown) =>
  [...idsOnScreen()]
    .flatMap((id) => shown.entries.get(id) ?? [])
    .filter((each) => awaitsReader(each) && (shown.readersAsOf.get(each.entry_id) ?? 0) < thread.markerMoves);

/** @type {Record<Exclude<Step, number>, (shown: Shown) => Promise<void>>} */
const STEPS = {
  async title(shown) {
    if (shown.id && !shown.entries.has(shown.id))
      shown.title = (await room.api.get(`/entries/${shown.id}`)).title;
  },
  async start(shown) {
    const { target } = shown;
    const [older, newer] = await Promise.all([
      fetchPage(shown, { before: target && target + 1 }),
      target ? fetchPage(shown, { order: "oldest", after: target }) : null,
    ]);
    shown.older = take(shown, older);
    if (newer) shown.newer = take(shown, newer);
  },
  async older(shown) {
    shown.older = await read(shown, { before: ids(shown)[0] });
  },
  async newer(shown) {
    shown.newer = await read(shown, { order: "oldest", after: ids(shown).at(-1) });
  },
  async arrivals(shown) {
    for (let more = !shown.newer; more;) {
      const page = await fetchPage(shown, { order: "oldest", after: ids(shown).at(-1) });
      if (page.entries.length && shown === thread.shown) followArrivals();
      more = take(shown, page);
    }
  },
  async readers(shown) {
    const asOf = thread.markerMoves;
    for (const entry of staleReaders(shown)) {
      entry.recipients = (await room.api.get(`/entries/${entry.entry_id}/recipients`)).recipients;
      shown.readersAsOf.set(entry.entry_id, asOf);
    }
  },
  async again(shown) {
    const known = ids(shown);
    for (let after = known[0] - 1, more = known.length > 0; more;) {
      const page = await fetchPage(shown, { order: "oldest", after, before: Math.max(...known) + 1 });
      more = take(shown, page);
      after = page.entries.at(-1)?.entry_id ?? after;
    }
  },
};

/** @param {Shown} shown */
async function work(shown) {
  for (const step of shown.work) {
    if (shown !== thread.shown) return;
    shown.work.delete(step);
    try {
      if (typeof step === "string") await STEPS[step](shown);
      // Only now is it known whether an earlier step brought it.
      else if (shown.entries.has(step)) await read(shown, { after: step - 1, before: step + 1 });
    } catch (error) {
      if (isPassing(error)) shown.work = new Set([step, ...shown.work]);
      throw error;
    }
    changed();
  }
}

/** @param {Step[]} steps */
function want(...steps) {
  const { shown } = thread;
  if (!shown.id) return;
  for (const step of steps) shown.work.add(step);
  shown.load();
}

/** @type {(...opening: Parameters<typeof blank>) => void} */
function open(id, target) {
  const shown = blank(id, target);
  shown.load = serialWithRetry(() => work(shown));
  thread.shown = shown;
  if (id !== undefined) thread.former = id;
  Object.assign(place, { threadId: id, linked: null, sent: null });
  hold({ at: "opening" });
  const page = opened("thread");
  if (!page || target || page.entries[0]?.thread_id !== id) return want("start", "title");
  shown.older = take(shown, { ...page, asOf: 0 });
  want("title");
}

/** Until it is known where the entry is, no thread is shown, so none is read or written in. @param {number} entryId */
async function openEntry(entryId) {
  const { visit } = thread;
  let entry = thread.shown.entries.get(entryId);
  if (!entry) {
    open(undefined);
    await serialWithRetry(async () => visit === thread.visit && (entry = await fetchEntry(entryId)))();
    const found = /** @type {Api.RenderedEntry | undefined} */ (entry);
    const id = found?.thread_id ?? thread.former ?? newestThread();
    if (visit !== thread.visit) return;
    if (!found) toast(`This room has no entry #${entryId}.`);
    open(id, found && entryId);
  }
  place.linked = { visit, entry };
  thread.marked = new WeakSet();
  if (entry) hold({ at: "link", entryId });
}

function followLink() {
  const { kind, number, visit } = place;
  const isOurs = ["thread", "entry", "new"].includes(kind);
  if (kind && !isOurs && thread.visit) return;
  thread.visit = visit;
  if (kind === "entry" && number) openEntry(number);
  else if (kind === "new") open(null);
  else if (kind !== "thread" || !number) open(newestThread());
  else if (number !== place.threadId || place.linked) open(number);
}

for (const kind of ["thread", "entry", "new"]) route(kind, "thread");
// The list says which thread is the newest, and it comes with the page.
watch(
  () => newestThread() !== undefined && place.visit,
  (visit) => visit && followLink(),
);

// A thread that was opened in its middle goes to its end.
watch(
  () => place.sent,
  (entryId) => {
    if (!entryId) return;
    if (thread.shown.newer) open(place.threadId);
    hold({ at: "sent", entryId });
    want("arrivals");
  },
);

const checkReaders = serialWithRetry(async () => {
  await pause(READERS_EVERY_MS);
  want("readers");
});
watch(
  () => [thread.markerMoves, staleReaders(thread.shown).map((each) => each.entry_id)],
  () => staleReaders(thread.shown).length && checkReaders(),
);

/** @param {{ entry_id: number }} event */
const entryChanged = ({ entry_id }) =>
  entry_id === place.threadId ? want("title", entry_id) : want(entry_id);

onEvents(
  {
    entry({ thread_id, reply_to, ping }) {
      if (thread_id !== place.threadId) return;
      want("arrivals");
      // An answer to a post has no event of its own.
      if (reply_to && ping.includes(room.sessionId)) want(reply_to);
    },
    reply: entryChanged,
    redaction: entryChanged,
    read: () => thread.markerMoves++,
  },
  () => want("title", "again", "arrivals"),
);

onReach(byId("older"), () => thread.shown.older && want("older"));
onReach(byId("newer"), () => thread.shown.newer && want("newer"));

view(() => {
  const { shown } = thread;
  const title = shown.id && (shown.entries.get(shown.id)?.title ?? shown.title ?? titleOf(shown.id));
  show(byId("thread-title"), title ?? (shown.id === null ? "New thread" : "Loading…"), text);
  byId("older").hidden = !shown.older;
  byId("newer").hidden = !shown.newer;
  const linked = place.linked?.entry?.entry_id;
  const entries = [...shown.entries.values()]
    .filter(({ entry_id }) => !shown.hidden.has(entry_id) || entry_id === linked)
    .sort((a, b) => a.entry_id - b.entry_id);
  sync(
    byId("entries"),
    entries.map((each) => asShown(each)),
    (entry) => entry.entry_id,
    drawEntry,
  );
  for (const element of byId("entries").children) {
    const body =
      element.classList.toggle("pointed", element.id === `entry-${linked}`) &&
      element.querySelector(".markdown");
    if (!body || thread.marked.has(body)) continue;
    thread.marked.add(body);
    markMatch(body);
  }
});
