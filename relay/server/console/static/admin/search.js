// The search box. Each tab keeps its own search, and a pasted link, key or token leads to what it opens.

import { admin } from "./state.js";
import { messageOf } from "../lib/api.js";
import { byId } from "../lib/dom.js";

const TOKEN = /cra_([0-9a-f]{12})_/;
const LINK = /invite\\?(=|%3d)/i;
const KEY = /relaykey\.|(#|%23)device\\?(=|%3d)/i;
// An invitation's token, or only a long name.
const BARE_TOKEN = /^\s*[\w-]{43,128}\s*$/;
/** @type {Record<string, string>} */
const HINTS = {
  machines: "Name, id, room or participant",
  rooms: "Name, id or owner",
  invitations: "Room, machine or id, or paste a link",
  keys: "Name, room or id, or paste a key",
  subscriptions: "Room, machine or participant",
  tokens: "Name or id, or paste a token",
  audit: "Action, name or id",
};

const box = byId("find");

/** @param {string} typed */
export const searchWords = (typed) => typed.replace(/\s+/g, " ").trim().slice(0, 80);

/** @param {string} problem */
function report(problem) {
  byId("find-problem").textContent = problem;
  byId("find-problem").hidden = !problem;
}

/** @param {string} tab */
export function enter(tab) {
  if (tab === admin.tab) return;
  admin.tab = tab;
  clearTimeout(admin.typing);
  report("");
  box.value = admin.place.search;
  box.placeholder = HINTS[tab] ?? "";
  box.hidden = !HINTS[tab];
}

/** Open a tab with a search. @param {string} tab @param {string} search */
export function find(tab, search) {
  admin.places.set(tab, { search, filters: [], rows: 0 });
  if (tab === admin.tab) {
    box.value = search;
    admin.show();
  } else location.hash = tab;
  box.focus();
}

/**
 * A secret is exchanged for the id of what it opens, in whichever tenant that is.
 * @param {string} secret
 */
async function identify(secret) {
  const tokenId = TOKEN.exec(secret)?.[1];
  const [tab, id] = tokenId
    ? ["tokens", tokenId]
    : KEY.test(secret)
      ? ["keys", (await admin.api.post("/keys/find", { link: secret })).key_id]
      : ["invitations", (await admin.api.post("/invites/find", { link: secret })).invite_id];
  if (box.value !== secret) return;
  admin.tenantId = undefined;
  find(tab, id);
}

async function search() {
  const typed = box.value;
  const isSecret = [TOKEN, LINK, KEY].some((kind) => kind.test(typed));
  let problem;
  report("");
  if (isSecret || BARE_TOKEN.test(typed)) {
    try {
      return await identify(typed);
    } catch (error) {
      if (box.value !== typed) return;
      if (isSecret) return report(messageOf(error));
      problem = messageOf(error);
    }
  }
  Object.assign(admin.place, { search: searchWords(typed), rows: 0 });
  await admin.show();
  const inVain = admin.tab === "invitations" && !byId("view").querySelector("tbody tr");
  if (problem && inVain && box.value === typed) report(problem);
}

box.addEventListener("input", () => {
  clearTimeout(admin.typing);
  admin.typing = setTimeout(search, 200);
});
