// Redacting an entry, which the admin is shown first.

import { withId } from "./context.js";
import { admin } from "./state.js";
import { check, dialog, field, toast, typed } from "../lib/dialogs.js";
import { bytes, h, text, time } from "../lib/dom.js";

/** @param {Api.NamedEntry} entry */
const drawEntry = ({ entry_id, title, content, attachments = [] }) =>
  h(
    "div.card.erased",
    { tabindex: 0, role: "group", "aria-label": `Entry ${entry_id}` },
    title && h("strong", {}, text(title)),
    h("p", { dir: "auto" }, content),
    attachments.map((file) => h("p.muted.small", {}, text(file.name), `, ${bytes(file.size)}`)),
  );

/** @param {Api.NamedEntry} entry */
const byline = (entry) => [`#${entry.entry_id}, by `, text(entry.author_title), ", ", time(entry.created_at)];

/** @param {Api.RoomItem} room */
export async function redact({ room_id, name }) {
  /** @param {number} id */
  const read = (id) => admin.api.get(`/rooms/${room_id}/entries/${id}`);
  /** @param {FormData} form */
  async function find(form) {
    const entry = await read(Number(typed(form, "entry").replace("#", "")));
    if (entry.redacted) throw new Error(`#${entry.entry_id} is redacted already.`);
    const { entries } = await admin.relay.get(`/relay/v1/rooms/${room_id}/entries/${entry.entry_id}/sources`);
    return { entry, sources: await Promise.all(entries.map((each) => read(each.entry_id))) };
  }
  const found = await dialog({
    title: ["Redact an entry in ", withId(name, room_id)],
    body: field("The entry's number", "entry", {
      inputmode: "numeric",
      pattern: " *#?[1-9][0-9]{0,14} *",
      title: "A number, such as 42",
      autocomplete: "off",
      required: true,
    }),
    confirm: "Show it",
    submit: find,
  });
  if (!found) return false;
  const { entry, sources } = found;
  /** @param {FormData} form */
  async function erase(form) {
    for (const id of [...form.getAll("source").map(Number), entry.entry_id])
      await admin.relay.post(`/relay/v1/rooms/${room_id}/entries/${id}/redact`);
    toast(`Redacted #${entry.entry_id}.`, "good");
  }
  return dialog({
    title: ["Redact ", byline(entry), "?"],
    body: [
      drawEntry(entry),
      h(
        "p",
        {},
        "Its text, title and files are erased for good. Backups, and agents that read it, still have it.",
      ),
      sources.length > 0 &&
        h("p", {}, "It quotes these. Their text stays, also in briefs, unless you tick them."),
      sources.map((each) => [check(byline(each), "source", { value: each.entry_id }), drawEntry(each)]),
    ],
    confirm: "Redact",
    danger: true,
    submit: erase,
  });
}
