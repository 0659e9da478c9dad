// Signing in, and choosing what to show.

import { audit } from "./audit.js";
import { keys } from "./keys.js";
import { redraw, redrawIfChanged } from "./lists.js";
import { machines } from "./machines.js";
import { invitations, rooms } from "./rooms.js";
import { enter } from "./search.js";
import { subscriptions } from "./subscriptions.js";
import { overview } from "./tenants.js";
import { tokens } from "./tokens.js";
import { admin, forget, remember, token } from "./state.js";
import { ApiError, everyItem, messageOf } from "../lib/api.js";
import { byId, control, fill, h } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/** @type {Map<string, () => Promise<Child>>} */
const VIEWS = new Map(
  Object.entries({ overview, machines, rooms, invitations, keys, subscriptions, tokens, audit }),
);

function signOut(problem = "") {
  forget();
  byId("find").value = "";
  fill(byId("view"));
  fill(byId("tenant"));
  byId("signed-in").hidden = true;
  byId("signed-out").hidden = false;
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
}

// These change without the admin: an invitation or a key is used or expires, and a delivery fails.
const CHANGING = new Set(["invitations", "keys", "subscriptions"]);
const REFRESH_MS = 5000;

admin.show = async () => {
  if (!token.get()) return signOut();
  const turn = ++admin.turn;
  admin.update = undefined;
  const asked = location.hash === "#main" ? admin.tab : location.hash.slice(1);
  const name = VIEWS.has(asked) ? asked : "overview";
  enter(name);
  remember();
  let view;
  let next = CHANGING.has(name) ? () => refresh(name) : undefined;
  try {
    admin.operator = (await admin.api.get("/self")).role === "operator";
    admin.tenants = await everyItem((page) => admin.api.get("/tenants", page));
    if (!admin.tenants.some((tenant) => tenant.tenant_id === admin.tenantId)) admin.tenantId = undefined;
    view = await VIEWS.get(name)?.();
  } catch (error) {
    if (error instanceof ApiError && [401, 403].includes(error.status)) return signOut(error.message);
    view = h("p.notice.bad", { role: "alert" }, messageOf(error));
    next = error instanceof ApiError && error.passing ? admin.show : undefined;
  }
  if (turn !== admin.turn || !token.get()) return;
  const options = admin.tenants.map(({ tenant_id, name }) =>
    h("option", { value: tenant_id, selected: tenant_id === admin.tenantId }, name),
  );
  fill(byId("tenant"), admin.operator && h("option", { value: "" }, "All tenants"), options);
  for (const tab of byId("tabs").querySelectorAll("a"))
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  redraw(view);
  admin.update = next;
  byId("stale").hidden = true;
  byId("signed-out").hidden = true;
  byId("signed-in").hidden = false;
};

const isBusy = () => document.querySelector("dialog[open]") || !getSelection()?.isCollapsed;

/** @param {string} name */
async function refresh(name) {
  const [turn, rows] = [admin.turn, admin.place.rows];
  const stillWanted = () => turn === admin.turn && rows === admin.place.rows && token.get();
  try {
    const view = await VIEWS.get(name)?.();
    if (!stillWanted() || isBusy()) return;
    byId("stale").hidden = true;
    redrawIfChanged(view);
  } catch (error) {
    if (!stillWanted()) return;
    if (error instanceof ApiError && error.passing) byId("stale").hidden = false;
    else await admin.show();
  }
}

async function keepRefreshing() {
  if (token.get() && !document.hidden && !isBusy()) await admin.update?.();
  setTimeout(keepRefreshing, REFRESH_MS);
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = control(byId("sign-in"), "token").value.trim();
  if (!/^[\w-]{43,128}$/.test(typed))
    return signOut("That is no token, which is 43 to 128 letters, digits, - and _. Copy it again.");
  token.set(typed);
  byId("sign-in").reset();
  admin.show();
});
byId("sign-out").addEventListener("click", () => signOut());
byId("tenant").addEventListener("change", () => {
  admin.tenantId = byId("tenant").value || undefined;
  admin.show();
});
addEventListener("hashchange", () => location.hash !== "#main" && admin.show());
admin.show();
keepRefreshing();
