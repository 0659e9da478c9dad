// The list of threads, or of search results.

import { action } from "../lib/dialogs.js";
import { badge, byId, control, counted, h, onReach, sync, text, time } from "../lib/dom.js";
import { fullName, room, serialWithRetry } from "./context.js";
import { showDecisions } from "./decisions.js";
import { unreadWords } from "./title.js";

const PAGE = 30;

let words = "";
let wanted = PAGE;
let items = [];
let current = null;
let unread = new Map();

function drawThread(thread) {
  const mine = thread.owed.some((debt) => debt.session_id === room.sessionId);
  const owing = thread.owed.map((debt) => debt.title);
  const names = owing.slice(0, 3).join(", ") + (owing.length > 3 ? ` and ${owing.length - 3} more` : "");
  return h(
    "li",
    {},
    h(
      "a.item",
      { href: `#thread=${thread.thread_id}`, "aria-current": thread.open && "true" },
      h("strong.clip", {}, text(thread.title)),
      h(
        "span.row.small.muted",
        {},
        counted(thread.entry_count, "message"),
        thread.unread && badge(unreadWords(thread.unread), "accent"),
        h("span.end", {}, time(thread.last_entry_at)),
      ),
      mine
        ? badge("You owe a reply", "warn")
        : names && h("span.small.owing.clip", {}, "Waiting for ", text(names)),
    ),
  );
}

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

function draw() {
  if (words) sync(byId("threads"), items, (hit) => `hit ${hit.entry_id}`, drawHit);
  else
    sync(
      byId("threads"),
      items.map((thread) => ({
        ...thread,
        open: thread.thread_id === current,
        unread: unread.get(thread.thread_id),
      })),
      (thread) => thread.thread_id,
      drawThread,
    );
}

export const refreshThreads = serialWithRetry(async () => {
  const asked = words;
  const found = [];
  let more = true;
  while (more && found.length < wanted) {
    const query = { limit: PAGE, before: found.at(-1)?.[asked ? "entry_id" : "last_entry_id"] };
    const page = await (asked
      ? room.api.get("/search", { ...query, q: asked })
      : room.api.get("/threads", query));
    found.push(...page.entries);
    more = page.has_more;
  }
  if (asked !== words) return;
  items = found;
  draw();
  byId("more-threads").hidden = !more;
  byId("no-threads").hidden = found.length > 0;
  byId("no-threads").textContent = asked ? "Nothing matches." : "No threads yet.";
});

export function markOpen(threadId) {
  current = threadId;
  draw();
}

/** @param {Map<number, number>} counts By thread. */
export function markUnread(counts) {
  unread = counts;
  draw();
}

export function startThreads() {
  byId("all-read").before(action("Decisions", showDecisions, "quiet"));
  const input = control(byId("search"), "q");
  function search() {
    const typed = /[\p{L}\p{N}]/u.test(input.value) ? input.value.trim() : "";
    if (typed === words) return;
    [words, wanted, items] = [typed, PAGE, []];
    refreshThreads();
  }
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  input.addEventListener("input", () => input.value || search());
  onReach(byId("more-threads"), () => {
    wanted = items.length + PAGE;
    refreshThreads();
  });
}
