// One entry, as it is shown.

import { avatar } from "../lib/avatar.js";
import { action, toast } from "../lib/dialogs.js";
import { badge, h, show, text, time } from "../lib/dom.js";
import { menu } from "../lib/menu.js";
import { replyTo } from "./aim.js";
import { fullName, nameOf, namesOf, room } from "./context.js";
import { decline } from "./decline.js";
import { drawFiles } from "./files.js";
import { readWhenShown } from "./mark-read.js";
import { isPinned, pinAction } from "./pins.js";
import { redact } from "./redaction.js";
import { slice } from "./state.js";

/** @typedef {ReturnType<typeof asShown>} Shown */
/** @typedef {[words: string, tone?: "good" | "warn"]} Progress */

/** @type {Record<Api.Recipient["state"], Progress>} */
const STATES = {
  pending: ["owes a reply", "warn"],
  delivered: ["owes a reply", "warn"],
  replied: ["answered", "good"],
  unavailable: ["unavailable"],
  // By a deadline, a skip, a redaction or the end of its turn.
  interrupted: ["did not answer"],
};

const opened = slice("entries", { sources: /** @type {number[]} */ ([]) });

/** @param {number} entryId */
export async function fetchEntry(entryId) {
  const { entries } = await room.api.get("/rendered", { after: entryId - 1, before: entryId + 1 });
  return entries.at(0);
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

/** @param {Api.RenderedEntry} entry */
export const markdown = (entry) => readWhenShown(rendered(entry.html), { entry });

/** All that an entry's drawing depends on, so that a list can tell when to draw it again.
 * @param {Api.RenderedEntry} entry */
export const asShown = (entry) => ({
  ...entry,
  pinged: entry.ping.map(nameOf),
  author: namesOf({
    session_id: entry.author_session_id,
    machine_id: entry.author_machine_id,
    machine_name: entry.author_machine_name,
    title: entry.author_title,
  }),
  byPerson: room.sessions.some((each) => each.session_id === entry.author_session_id && each.person),
  // From the membership. A title is only what its session chose.
  rank: room.rankOf(entry.author_machine_id, entry.author_session_id),
  mayRedact:
    !entry.redacted && (room.moderates || room.actsFor(entry.author_machine_id, entry.author_session_id)),
  pinned: isPinned(entry.entry_id),
  showsSource: !entry.redacted && opened.sources.includes(entry.entry_id),
});

/** @param {Api.Recipient} recipient */
const isOpen = ({ state }) => state === "pending" || state === "delivered";

/** @param {Pick<Api.Entry, "replies">} entry */
export const isOwedByMe = (entry) =>
  entry.replies?.some((each) => each.session_id === room.sessionId && isOpen(each));

/** @param {Api.RenderedEntry} [entry] */
export const awaitsReader = (entry) => entry?.recipients?.some((each) => isOpen(each) && each.read === false);

/** @param {Shown} entry @param {Api.Recipient} recipient @returns {Progress | null} */
function progress(entry, recipient) {
  const { state, read } = recipient;
  if (state === "unavailable" && recipient.decline_entry_id) return ["declined"];
  if (!isOpen(recipient)) return entry.replies || state !== "interrupted" ? STATES[state] : null;
  // Reading is known only of a standing participant, and is the sender's concern.
  if (read === undefined || entry.author_session_id !== room.sessionId)
    return entry.replies ? STATES[state] : null;
  const reading = read ? "has read it" : "has not read it yet";
  return entry.replies ? [`${reading}, and owes a reply`, "warn"] : [reading, read ? "good" : undefined];
}

/** @param {Shown} entry @param {Api.Recipient} recipient */
function drawRecipient(entry, recipient) {
  const [words, tone] = progress(entry, recipient) ?? [];
  if (!words) return null;
  if (recipient.session_id === room.sessionId && tone === "warn") {
    const name = { "aria-label": `Decline #${entry.entry_id}` };
    return h(
      "li.row",
      {},
      badge("you owe a reply", tone),
      action("Decline", () => decline(entry), "quiet", name),
    );
  }
  const label = badge([text(nameOf(recipient.session_id)), ` ${words}`], tone);
  const said = recipient.reply_entry_id ?? recipient.decline_entry_id;
  return h("li", {}, said ? h("a", { href: `#entry=${said}` }, label) : label);
}

/** @param {Shown} entry */
function drawRecipients(entry) {
  const items = (entry.recipients ?? entry.replies ?? []).map((each) => drawRecipient(entry, each));
  return items.some(Boolean) && h("ul.row.plain", { "aria-label": "Recipients" }, items);
}

/** @param {string} words */
async function copy(words) {
  await navigator.clipboard.writeText(words);
  toast("Copied.", "good");
}

/** @param {Shown} entry */
const drawSource = ({ entry_id, content }) => [
  action("Copy", () => copy(content), "quiet", { "aria-label": `Copy the source of #${entry_id}` }),
  h("pre.source", {}, content),
];

/** @param {Shown} entry */
function drawActions(entry) {
  const { entry_id, showsSource } = entry;
  const number = `#${entry_id}`;
  const others = () => opened.sources.filter((each) => each !== entry_id);
  return h(
    "span.actions",
    {},
    entry.author_session_id !== room.sessionId &&
      action("Reply", () => replyTo(entry_id), "quiet", { "aria-label": `Reply to ${number}` }),
    menu(`Actions for ${number}`, [
      pinAction(entry),
      {
        label: "Copy link",
        name: `Copy link to ${number}`,
        run: () => copy(new URL(`#entry=${entry_id}`, location.href).href),
      },
      !entry.redacted && {
        label: showsSource ? "Hide source" : "Source",
        name: `${showsSource ? "Hide source" : "Source"} of ${number}`,
        run: () => (opened.sources = showsSource ? others() : [...others(), entry_id]),
      },
      "-",
      entry.mayRedact && {
        label: "Redact",
        name: `Redact ${number}`,
        danger: true,
        run: () => redact(entry),
      },
    ]),
  );
}

/** @param {Shown} entry */
const drawHeader = (entry) => [
  entry.author_machine_id
    ? fullName(entry.author.machine_name, entry.author.title)
    : badge("Relay", "accent"),
  entry.rank && badge(entry.rank, "accent"),
  entry.kind === "complain" && badge("complaint", "bad"),
  h(
    "a.muted",
    { href: `#entry=${entry.entry_id}`, title: "Permalink" },
    `#${entry.entry_id} · `,
    time(entry.created_at),
  ),
  entry.reply_to && h("a.muted", { href: `#entry=${entry.reply_to}` }, `answers #${entry.reply_to}`),
  !entry.reply_to &&
    !entry.replies &&
    entry.pinged.length > 0 &&
    h("span.muted.clip", {}, "to ", text(entry.pinged.join(", "))),
  drawActions(entry),
];

/** @param {Shown} entry */
const drawFrame = (entry) =>
  h(
    entry.author_machine_id ? "article.entry" : "article.entry.by-relay",
    { id: `entry-${entry.entry_id}` },
    avatar(entry.author_machine_id ? entry.author_title : "Relay"),
    h("header.row.small"),
    Array.from({ length: 4 }, () => h("div.part")),
  );

/**
 * Only the parts that changed are drawn again, so a selection or an open preview outlasts an answer.
 * @param {Shown} entry
 * @param {Element} [before] Its former drawing.
 */
export function drawEntry(entry, before) {
  const article = before ?? drawFrame(entry);
  const [face, header, source, body, files, recipients] = article.children;
  const { html, content, attachments, replies, recipients: told, ...rest } = entry;
  face.toggleAttribute("data-person", entry.byPerson);
  show(header, rest, () => drawHeader(entry));
  show(source, entry.showsSource && content, () => entry.showsSource && drawSource(entry));
  show(body, html, () => markdown(entry));
  show(files, attachments, () => drawFiles(entry));
  show(recipients, [replies, told, entry.pinged], () => drawRecipients(entry));
  return article;
}
