// Redacting an entry, and keeping redacted text out of open dialogs.

import { check, dialog } from "../lib/dialogs.js";
import { h, sync, text } from "../lib/dom.js";
import { room } from "./context.js";
import { onEvents, serialWithRetry } from "./loaded.js";

const ERASED =
  "Its text, title and files are erased for everyone, for good. Who wrote it and whom it pinged stay.";
const UNASKED = "Nobody will owe it a reply. Its round closes, and a task that it offered is open again.";
const QUOTATIONS_GO =
  "It also goes from wherever the relay quoted it, as in a council's questions and brief.";
const SOURCES_STAY =
  "It quotes the messages below. Their text stays in them, in briefs and in other quotations, " +
  "unless you redact them too.";
const REMAINS = [
  "The text remains with agents that have read it and their model providers, in messages where a member " +
    "quoted it, in backups and exports, and for a while in the database's files.",
  "Treat a pasted secret as known, and replace it.",
];

/**
 * Call `read`, then `open`, and `read` again after each redaction until the dialog closes.
 * @template T
 * @param {() => Promise<unknown>} read
 * @param {() => Promise<T>} open
 */
export async function keptCurrent(read, open) {
  const first = read();
  const reread = serialWithRetry(() => first.then(read, () => {}));
  const stop = onEvents({ redaction: reread }, reread);
  try {
    await first;
    return await open();
  } finally {
    stop();
  }
}

/** @param {Api.Route<"GET /relay/v1/rooms/{room_id}/entries/{entry_id}/sources">["answer"]["entries"][number]} source
 * @param {Element} [before] */
function drawSource({ entry_id, author_title, summary, may_redact }, before) {
  const who = may_redact ? "" : " (for its author or a moderator to redact)";
  return check([`#${entry_id}, by `, text(author_title), `${who}: `, text(summary)], "source", {
    value: entry_id,
    disabled: !may_redact,
    checked: before?.querySelector("input")?.checked,
  });
}

/** @param {Pick<Api.Entry, "entry_id" | "replies">} entry */
export function redact({ entry_id, replies }) {
  const reach = h("p");
  const sources = h("fieldset", { "aria-label": "Also redact" });
  async function read() {
    const { entries } = await room.api.get(`/entries/${entry_id}/sources`);
    reach.textContent = entries.length ? SOURCES_STAY : QUOTATIONS_GO;
    sources.hidden = !entries.length;
    sync(sources, entries, (each) => each.entry_id, drawSource);
  }
  /** @param {FormData} form */
  async function submit(form) {
    for (const id of [...form.getAll("source").map(Number), entry_id])
      await room.api.post(`/entries/${id}/redact`);
  }
  const body = [
    h("p", {}, ERASED),
    replies && h("p", {}, UNASKED),
    reach,
    sources,
    REMAINS.map((paragraph) => h("p", {}, paragraph)),
  ];
  return keptCurrent(read, () =>
    dialog({ title: `Redact #${entry_id}?`, body, confirm: "Redact", danger: true, submit }),
  );
}
