// The list of threads, or of search results.

import { badge, byId, control, counted, h, onReach, show, sync, text, time } from "../lib/dom.js";
import { place } from "./address.js";
import { fullName, opened, PAGE, room } from "./context.js";
import { loaded } from "./loaded.js";
import { slice, view } from "./state.js";
import { unreadWords } from "./title.js";
import { unreadIn } from "./unread.js";

// `wanted` is how many the reader has scrolled to.
const list = slice("list", { words: "", wanted: PAGE });

/**
 * @template Item
 * @param {(last?: Item) => Promise<{ entries: Item[], has_more: boolean }>} pageAfter
 */
async function readWanted(pageAfter) {
  const found = await pageAfter();
  while (found.has_more && found.entries.length < list.wanted) {
    const { entries, has_more } = await pageAfter(found.entries.at(-1));
    Object.assign(found, { entries: [...found.entries, ...entries], has_more });
  }
  return found;
}

const staleOn = /** @type {const} */ ({ entry: true, reply: true, redaction: true });

const threads = loaded("threads", {
  read: () =>
    readWanted(
      async (/** @type {Api.ActiveThread=} */ last) =>
        opened("threads") ?? room.api.get("/threads", { limit: PAGE, before: last?.last_entry_id }),
    ),
  staleOn,
});

const hits = loaded("hits", {
  key: () => list.words,
  read: (q) =>
    readWanted((/** @type {Api.Hit=} */ last) =>
      room.api.get("/search", { q, limit: PAGE, before: last?.entry_id }),
    ),
  staleOn,
});

/** A council's steps go into its row, which stands where the latest of them would. */
function rows() {
  /** @type {Map<number, { id: number, title: string, parts: Api.ActiveThread[] }>} */
  const found = new Map();
  for (const thread of threads.value?.entries ?? []) {
    const { thread_id: id, title } = thread.council ?? thread;
    found.set(id, { id, title, parts: [...(found.get(id)?.parts ?? []), thread] });
  }
  return [...found.values()];
}

/** @param {number} threadId */
export const titleOf = (threadId) =>
  threads.value?.entries.find((each) => each.thread_id === threadId)?.title;

/** Null in an empty room, and undefined until that is known. */
export function newestThread() {
  if (!threads.value) return undefined;
  const [row] = rows();
  return row ? (owedStep(row)?.thread_id ?? row.id) : null;
}

/** A step's question is answered in the step's own thread. @param {ReturnType<typeof rows>[number]} row */
const owedStep = ({ parts }) =>
  parts.find((each) => each.council && each.owed.some((debt) => debt.session_id === room.sessionId));

/** @param {ReturnType<typeof rows>[number]} row */
function asShown(row) {
  const { id, title, parts } = row;
  const owed = parts.flatMap((each) => each.owed);
  return {
    id,
    title,
    leadsTo: owedStep(row)?.thread_id ?? id,
    size: parts.some((each) => each.council) ? "Council" : counted(parts[0].entry_count, "message"),
    at: parts[0].last_entry_at,
    open: id === place.threadId || parts.some((each) => each.thread_id === place.threadId),
    unread: unreadIn([id, ...parts.map((each) => each.thread_id)]).length,
    mine: owed.some((debt) => debt.session_id === room.sessionId),
    owing: [...new Map(owed.map((debt) => [debt.session_id, debt.title])).values()],
  };
}

/** @param {ReturnType<typeof asShown>} thread */
function drawThread(thread) {
  const { mine, owing } = thread;
  const names = owing.slice(0, 3).join(", ") + (owing.length > 3 ? ` and ${owing.length - 3} more` : "");
  return h(
    "li",
    {},
    h(
      "a.item",
      { href: `#thread=${thread.leadsTo}`, "aria-current": thread.open && "true" },
      h("strong.clip", {}, text(thread.title)),
      h(
        "span.row.small.muted",
        {},
        thread.size,
        thread.unread > 0 && badge(unreadWords(thread.unread), "accent"),
        h("span.end", {}, time(thread.at)),
      ),
      mine
        ? badge("You owe a reply", "warn")
        : names && h("span.small.owing.clip", {}, "Waiting for ", text(names)),
    ),
  );
}

/** @param {Api.Hit} hit */
function drawHit(hit) {
  return h(
    "li",
    {},
    h(
      "a.item",
      { href: `#entry=${hit.entry_id}` },
      h(
        "span.row.small",
        {},
        fullName(hit.author_machine_name ?? "relay", hit.author_title),
        h("span.end.muted", {}, time(hit.created_at)),
      ),
      text(hit.snippet),
    ),
  );
}

view(() => {
  const found = list.words ? hits.value : threads.value;
  if (list.words) sync(byId("threads"), hits.value?.entries ?? [], (hit) => `hit ${hit.entry_id}`, drawHit);
  else sync(byId("threads"), rows().map(asShown), (row) => row.id, drawThread);
  byId("more-threads").hidden = !found?.has_more;
  byId("no-threads").hidden = found?.entries.length !== 0;
  show(byId("no-threads"), list.words ? "Nothing matches." : "No threads yet.", String);
});

const input = control(byId("search"), "q");

function search() {
  const words = /[\p{L}\p{N}]/u.test(input.value) ? input.value.trim() : "";
  if (words !== list.words) Object.assign(list, { words, wanted: PAGE });
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});
input.addEventListener("input", () => input.value || search());
onReach(byId("more-threads"), () => {
  const shown = list.words ? hits : threads;
  list.wanted = (shown.value?.entries.length ?? 0) + PAGE;
  shown.reload();
});
