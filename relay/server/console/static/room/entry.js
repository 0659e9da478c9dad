// One entry, as it is shown.

import { action, toast } from "../lib/dialogs.js";
import { badge, fill, h, text, time } from "../lib/dom.js";
import { replyTo } from "./composer.js";
import { fullName, nameOf, namesOf, room } from "./context.js";
import { drawFiles } from "./files.js";
import { readWhenShown } from "./mark-read.js";
import { redact } from "./redaction.js";

const STATES = {
  pending: ["owes a reply", "warn"],
  delivered: ["owes a reply", "warn"],
  replied: ["answered", "good"],
  unavailable: ["unavailable"],
  // By a deadline, a skip or the end of its turn.
  interrupted: ["did not answer"],
};

export async function fetchEntry(entryId) {
  const { entries } = await room.api.get("/rendered", { after: entryId - 1, before: entryId + 1 });
  return entries[0];
}

/** @param {string} html */
export function rendered(html) {
  const body = h("div.markdown");
  // The relay rendered this with raw HTML and images off, and the page's policy runs no inline script.
  body.innerHTML = html;
  for (const block of /** @type {HTMLCollectionOf<HTMLElement>} */ (body.children))
    block.dir = block.tagName === "PRE" ? "ltr" : "auto";
  for (const wide of body.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  return body;
}

export const markdown = (entry) => readWhenShown(rendered(entry.html), { entry });

// All that an entry's drawing depends on, so that a list can tell when to draw it again.
export const asShown = (entry) => ({
  ...entry,
  pinged: entry.ping.map(nameOf),
  author: namesOf({
    session_id: entry.author_session_id,
    machine_id: entry.author_machine_id,
    machine_name: entry.author_machine_name,
    title: entry.author_title,
  }),
  // From the membership. A title is only what its session chose.
  rank: room.rankOf(entry.author_machine_id, entry.author_session_id),
  mayRedact:
    !entry.redacted && (room.moderates || room.actsFor(entry.author_machine_id, entry.author_session_id)),
});

const isOpen = ({ state }) => state === "pending" || state === "delivered";

export const isOwedByMe = (entry) =>
  entry.replies?.some((each) => each.session_id === room.sessionId && isOpen(each));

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

// It is a part of the entry's drawing, so that a redaction takes it too.
function drawSource({ entry_id, content }, open) {
  async function copy() {
    await navigator.clipboard.writeText(content);
    toast("Copied.", "good");
  }
  const panel = h("div");
  const toggle = action("Source", () => show(!panel.firstChild), "quiet", {
    "aria-label": `Source of #${entry_id}`,
  });
  function show(shown) {
    toggle.ariaExpanded = String(shown);
    panel.hidden = !shown;
    const label = { "aria-label": `Copy the source of #${entry_id}` };
    fill(panel, shown && [action("Copy", copy, "quiet", label), h("pre.source", {}, content)]);
  }
  show(open);
  return { toggle, panel };
}

/** @param {Element} [before] Its former drawing, whose open previews are kept. */
export function drawEntry(entry, before) {
  const number = `#${entry.entry_id}`;
  const byRelay = !entry.author_machine_id;
  const mayReply = entry.author_session_id !== room.sessionId;
  const recipients = (entry.recipients ?? entry.replies ?? []).filter((each) => progress(entry, each));
  const source = drawSource(entry, Boolean(before?.querySelector(".source")));
  return h(
    byRelay ? "article.entry.by-relay" : "article.entry",
    { id: `entry-${entry.entry_id}` },
    h(
      "header.row.small",
      {},
      byRelay ? badge("Relay", "accent") : fullName(entry.author.machine_name, entry.author.title),
      entry.rank && badge(entry.rank, "accent"),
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
        !entry.redacted && source.toggle,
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
    !entry.redacted && source.panel,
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
