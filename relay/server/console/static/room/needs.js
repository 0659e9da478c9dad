// What waits for this browser's machine and keys, in all their rooms.

import { client } from "../lib/api.js";
import { notifyOfNew } from "./browser-notices.js";
import { badge, byId, h, sync, text, time } from "../lib/dom.js";
import { addressAs, credentials, forgetKey } from "../lib/storage.js";
import { setTitle } from "./title.js";

/**
 * @typedef {{ kind: keyof typeof KINDS, room_id: string, room_name: string, session_id: string, name: string,
 *   entry_id: number, author_title: string, created_at: number, summary: string }} Need
 * @typedef {{ entries: Need[], has_more: boolean }} Needs
 */

// Only the open room sends events, so the others are asked about.
const EVERY_MS = 15_000;
const GATHER_MS = 500;
const KINDS = {
  paused: ["Paused", "bad"],
  approval: ["Approval", "accent"],
  task: ["Task", "accent"],
  question: ["Question", "warn"],
};

/** @type {Map<string, Needs>} Each credential's latest answer, which stands while the relay is away. */
const answers = new Map();
let timer = null;
let wanted = false;

const keyOf = (need) => `${need.kind} ${need.entry_id} ${need.session_id}`;
const addressOf = (need) => `${addressAs(need.room_id, need.session_id)}#entry=${need.entry_id}`;

/** @param {Need} need */
function asNotice(need) {
  const what = need.kind === "question" ? `${need.author_title} asks ${need.name}` : KINDS[need.kind][0];
  return {
    key: keyOf(need),
    title: `${what} in ${need.room_name}`,
    body: need.summary,
    href: addressOf(need),
  };
}

/** @param {Need} need */
function drawNeed(need) {
  const [label, tone] = KINDS[need.kind];
  const author = need.kind === "question" && [text(need.author_title), " asks "];
  return h(
    "li",
    {},
    h(
      "a.item",
      { href: addressOf(need) },
      h("span.row.small.muted", {}, badge(label, tone), h("span.end", {}, time(need.created_at))),
      h("strong.clip", {}, text(need.summary)),
      h("span.small.muted.clip", {}, author || "For ", text(need.name), " in ", text(need.room_name)),
    ),
  );
}

/** @param {Needs} needs */
function draw({ entries, has_more }) {
  const count = `${entries.length}${has_more ? "+" : ""}`;
  const words = entries.length ? `${count} ${count === "1" ? "needs" : "need"} you` : "";
  setTitle({ needs: words });
  notifyOfNew(entries.map(asNotice));
  if (!byId("needs")) return;
  byId("needs").hidden = !entries.length;
  byId("needs-title").textContent = `Needs you · ${count}`;
  sync(byId("needs-list"), entries, keyOf, drawNeed);
  // A page that may hide the list has a button for it.
  if (byId("to-needs")) Object.assign(byId("to-needs"), { hidden: !words, textContent: words });
}

async function read(credential) {
  try {
    answers.set(credential, await client(credential).get("/relay/v1/needs"));
  } catch (error) {
    if (!error.passing) answers.delete(credential);
    if (error.status === 401) forgetKey(credential);
  }
}

async function load() {
  wanted = false;
  await Promise.all(credentials().map(read));
  const all = credentials().flatMap((credential) => answers.get(credential) ?? []);
  draw({ entries: all.flatMap((each) => each.entries), has_more: all.some((each) => each.has_more) });
  timer = wanted ? setTimeout(load, GATHER_MS) : null;
}

// A burst of events is one call, and calls never overlap.
export function refreshNeeds() {
  wanted = true;
  timer ??= setTimeout(load, GATHER_MS);
}

export function startNeeds() {
  timer ??= setTimeout(load);
  setInterval(refreshNeeds, EVERY_MS);
  document.addEventListener("visibilitychange", () => document.hidden || refreshNeeds());
}
