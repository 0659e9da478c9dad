// Redacting an entry, and keeping redacted text out of open dialogs.

import { check, dialog } from "../lib/dialogs.js";
import { h, sync, text } from "../lib/dom.js";
import { room, serialWithRetry } from "./context.js";

const ERASED =
  "Its text, title and files are erased for everyone, for good. Who wrote it and whom it pinged stay.";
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

const rereads = new Set();

// For when something may have been redacted.
export const rereadDialogs = () => rereads.forEach((reread) => reread());

/**
 * Call `read`, then `open`, and `read` again after each redaction until the dialog closes.
 * @param {() => Promise<any>} read
 * @param {() => Promise<any>} open
 */
export async function keptCurrent(read, open) {
  const first = read();
  const reread = serialWithRetry(() => first.then(read, () => {}));
  rereads.add(reread);
  try {
    await first;
    return await open();
  } finally {
    rereads.delete(reread);
  }
}

function drawSource({ entry_id, author_title, summary, may_redact }, before) {
  const who = may_redact ? "" : " (for its author or a moderator to redact)";
  return check([`#${entry_id}, by `, text(author_title), `${who}: `, text(summary)], "source", {
    value: entry_id,
    disabled: !may_redact,
    checked: before?.querySelector("input").checked,
  });
}

export function redact({ entry_id }) {
  const reach = h("p");
  const sources = h("fieldset", { "aria-label": "Also redact" });
  async function read() {
    const { entries } = await room.api.get(`/entries/${entry_id}/sources`);
    reach.textContent = entries.length ? SOURCES_STAY : QUOTATIONS_GO;
    sources.hidden = !entries.length;
    sync(sources, entries, (each) => each.entry_id, drawSource);
  }
  async function submit(form) {
    for (const id of [...form.getAll("source"), entry_id]) await room.api.post(`/entries/${id}/redact`);
  }
  const body = [h("p", {}, ERASED), reach, sources, REMAINS.map((paragraph) => h("p", {}, paragraph))];
  return keptCurrent(read, () =>
    dialog({ title: `Redact #${entry_id}?`, body, confirm: "Redact", danger: true, submit }),
  );
}
