// One entry, as it is shown.

import { action, confirmLoss } from "./dialogs.js";
import { badge, h, text, time } from "./dom.js";
import { replyTo } from "./room-composer.js";
import { fullName, nameOf, room } from "./room-context.js";
import { drawFiles } from "./room-files.js";
import { readWhenShown } from "./room-reading.js";

const STATES = {
  pending: ["owes a reply", "warn"],
  delivered: ["owes a reply", "warn"],
  replied: ["answered", "good"],
  unavailable: ["unavailable"],
  interrupted: ["did not answer"],
};

export async function fetchEntry(entryId) {
  const { entries } = await room.api.get("/rendered", { after: entryId - 1, before: entryId + 1 });
  return entries[0];
}

export function markdown(entry) {
  const body = h("div.markdown");
  // The relay rendered this with raw HTML and images off, and the page's policy runs no inline script.
  body.innerHTML = entry.html;
  for (const block of /** @type {HTMLCollectionOf<HTMLElement>} */ (body.children))
    block.dir = block.tagName === "PRE" ? "ltr" : "auto";
  for (const wide of body.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  return readWhenShown(body, { entry });
}

// All that an entry's drawing depends on, so that a list can tell when to draw it again.
export const asShown = (entry) => ({
  ...entry,
  pinged: entry.ping.map(nameOf),
  // From the membership. A title is only what its session chose.
  byModerator: room.info.moderators.includes(entry.author_machine_id),
  mayRedact:
    !entry.redacted &&
    Boolean(entry.author_machine_id) &&
    (room.moderates || entry.author_machine_id === room.machineId),
});

const isOpen = ({ state }) => state === "pending" || state === "delivered";

export const awaitsReader = (entry) => entry?.recipients?.some((each) => isOpen(each) && each.read === false);

// `read` is given only to the sender, and only of a standing participant.
function progress(entry, recipient) {
  const { state, read } = recipient;
  if (!isOpen(recipient)) return entry.replies || state !== "interrupted" ? STATES[state] : null;
  if (read === undefined) return entry.replies ? STATES[state] : null;
  const reading = read ? "has read it" : "has not read it yet";
  return entry.replies ? [`${reading}, and owes a reply`, "warn"] : [reading, read && "good"];
}

function drawRecipient(entry, recipient) {
  const { session_id, reply_entry_id } = recipient;
  const [words, tone] = progress(entry, recipient);
  const owedByMe = session_id === room.sessionId && tone === "warn";
  const label = badge(owedByMe ? "you owe a reply" : [text(nameOf(session_id)), ` ${words}`], tone);
  return h("li", {}, reply_entry_id ? h("a", { href: `#entry=${reply_entry_id}` }, label) : label);
}

const redact = ({ entry_id }) =>
  confirmLoss(
    `Redact #${entry_id}?`,
    "Its text, title and files are erased for everyone, for good. " +
      "Backups, and agents that read it, still have it.",
    "Redact",
    () => room.api.post(`/entries/${entry_id}/redact`),
  );

/** @param {Element} [before] Its former drawing, whose open previews are kept. */
export function drawEntry(entry, before) {
  const number = `#${entry.entry_id}`;
  const byRelay = !entry.author_machine_id;
  const mayReply = entry.author_session_id !== room.sessionId;
  const recipients = (entry.recipients ?? entry.replies ?? []).filter((each) => progress(entry, each));
  return h(
    byRelay ? "article.entry.by-relay" : "article.entry",
    { id: `entry-${entry.entry_id}` },
    h(
      "header.row.small",
      {},
      byRelay ? badge("Relay", "accent") : fullName(entry.author_machine_name, entry.author_title),
      entry.byModerator && badge("moderator", "accent"),
      entry.kind === "complain" && badge("complaint", "bad"),
      entry.reply_to && h("a.muted", { href: `#entry=${entry.reply_to}` }, `answers #${entry.reply_to}`),
      !entry.reply_to &&
        !entry.replies &&
        entry.pinged.length > 0 &&
        h("span.muted.clip", {}, "to ", text(entry.pinged.join(", "))),
      h(
        "span.row.end",
        {},
        mayReply && action("Reply", () => replyTo(entry), "quiet", { "aria-label": `Reply to ${number}` }),
        entry.mayRedact &&
          action("Redact", () => redact(entry), "quiet", { "aria-label": `Redact ${number}` }),
        h(
          "a.muted",
          { href: `#entry=${entry.entry_id}`, title: "Permalink" },
          `${number} · `,
          time(entry.created_at),
        ),
      ),
    ),
    markdown(entry),
    entry.attachments && (before?.querySelector(".files") ?? drawFiles(entry)),
    recipients.length > 0 &&
      h(
        "ul.row.plain",
        { "aria-label": "Recipients" },
        recipients.map((each) => drawRecipient(entry, each)),
      ),
  );
}
