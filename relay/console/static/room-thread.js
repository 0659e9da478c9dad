// The open thread: a window onto its entries, which grows as it is scrolled and as entries arrive.

import { byId, fill, onReach, sync, text } from "./dom.js";
import { composeIn } from "./room-composer.js";
import { room, steadily } from "./room-context.js";
import { asShown, drawEntry, fetchEntry } from "./room-entry.js";
import { showRound } from "./room-round.js";
import { markOpen } from "./room-threads.js";

// `work` is what has yet to be read. One loader does it in turn, so an old answer never overwrites a newer one.
const blank = (id) => ({ id, entries: new Map(), older: false, newer: false, work: new Set() });
let thread = blank(null);

export const openThreadId = () => thread.id;

const ids = (shown) => [...shown.entries.keys()].sort((a, b) => a - b);

export function drawThread() {
  const log = byId("log");
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const anchor = byId("entries").firstElementChild;
  const top = anchor?.offsetTop;
  const entries = ids(thread).map((id) => asShown(thread.entries.get(id)));
  byId("older").hidden = !thread.older;
  byId("newer").hidden = !thread.newer;
  sync(byId("entries"), entries, (entry) => entry.entry_id, drawEntry);
  if (anchor?.isConnected) log.scrollTop += anchor.offsetTop - top;
  if (atEnd && !thread.newer && !thread.target) log.scrollTop = log.scrollHeight;
}

async function read(shown, query) {
  const page = await room.api.get("/rendered", { thread_id: shown.id, limit: 30, ...query });
  for (const entry of page.entries) shown.entries.set(entry.entry_id, entry);
  return page;
}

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
  async again(shown) {
    const known = ids(shown);
    for (let after = known[0] - 1, more = known.length > 0; more; ) {
      const page = await read(shown, { order: "oldest", after, before: known.at(-1) + 1 });
      [after, more] = [page.entries.at(-1)?.entry_id, page.has_more];
    }
  },
};

const load = steadily(async () => {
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
  }
});

function want(...steps) {
  if (!thread.id) return;
  for (const step of steps) thread.work.add(step);
  load();
}

function point(entryId) {
  document.querySelector(".entry.pointed")?.classList.remove("pointed");
  byId(`entry-${entryId}`)?.classList.add("pointed");
  byId(`entry-${entryId}`)?.scrollIntoView({ block: "center" });
  thread.target = null;
}

export function openThread(id, target) {
  thread = { ...blank(id), target };
  byId("thread-title").textContent = id ? "Loading…" : "New thread";
  drawThread();
  markOpen(id);
  composeIn(id);
  showRound(id);
  want("title", "start");
}

export async function openEntry(entryId) {
  if (thread.entries.has(entryId)) return point(entryId);
  const entry = await fetchEntry(entryId);
  if (!entry) throw new Error(`This room has no entry #${entryId}.`);
  openThread(entry.thread_id, entryId);
}

export const entryArrived = (entry) => entry.thread_id === thread.id && want("arrivals");

export function entryChanged(entryId) {
  if (entryId === thread.id) want("title");
  want(entryId);
}

export const rereadThread = () => want("title", "again", "arrivals");

export function startThread() {
  onReach(byId("older"), () => thread.older && want("older"));
  onReach(byId("newer"), () => thread.newer && want("newer"));
}
