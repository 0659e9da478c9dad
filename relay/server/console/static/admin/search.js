// The search box. Each tab keeps its own search, and a pasted link, key or token leads to what it opens.

import { admin } from "./context.js";
import { byId } from "../lib/dom.js";

const TOKEN = /cra_([0-9a-f]{12})_/;
const LINK = /invite\\?(=|%3d)/i;
const KEY = /relaykey\.|(#|%23)device\\?(=|%3d)/i;
// An invitation's token, or only a long name.
const BARE_TOKEN = /^\s*[\w-]{43,128}\s*$/;
const HINTS = {
  machines: "Name, id, room or participant",
  rooms: "Name, id or owner",
  invitations: "Room, machine or id, or paste a link",
  keys: "Name, room or id, or paste a key",
  subscriptions: "Room, machine or participant",
  tokens: "Name or id, or paste a token",
  audit: "Action, name or id",
};

const box = /** @type {HTMLInputElement} */ (byId("find"));
const places = new Map();
let shownTab;
let pause;

export const searchWords = (typed) => typed.replace(/\s+/g, " ").trim().slice(0, 80);

const newPlace = (search = "") => ({ search, filters: {}, rows: 0 });

function report(problem) {
  byId("find-problem").textContent = problem;
  byId("find-problem").hidden = !problem;
}

export function enter(tab) {
  if (!places.has(tab)) places.set(tab, newPlace());
  admin.place = places.get(tab);
  if (tab === shownTab) return;
  shownTab = tab;
  clearTimeout(pause);
  report("");
  box.value = admin.place.search;
  box.placeholder = HINTS[tab] ?? "";
  box.hidden = !HINTS[tab];
}

export function forgetPlaces() {
  places.clear();
  shownTab = undefined;
  box.value = "";
}

admin.find = (tab, words) => {
  places.set(tab, newPlace(words));
  shownTab = undefined;
  if (location.hash === `#${tab}`) admin.show();
  else location.hash = tab;
  box.focus();
};

// A secret is exchanged for the id of what it opens, in whichever tenant that is.
async function identify(secret) {
  const tokenId = TOKEN.exec(secret)?.[1];
  const [tab, id] = tokenId
    ? ["tokens", tokenId]
    : KEY.test(secret)
      ? ["keys", (await admin.api.post("/keys/find", { link: secret })).key_id]
      : ["invitations", (await admin.api.post("/invites/find", { link: secret })).invite_id];
  if (box.value !== secret) return;
  admin.tenantId = undefined;
  admin.find(tab, id);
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
      if (isSecret) return report(error.message);
      problem = error.message;
    }
  }
  Object.assign(admin.place, { search: searchWords(typed), rows: 0 });
  await admin.show();
  const inVain = shownTab === "invitations" && !byId("view").querySelector("tbody tr");
  if (problem && inVain && box.value === typed) report(problem);
}

box.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(search, 200);
});
