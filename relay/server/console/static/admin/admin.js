// Signing in, and choosing what to show.

import { audit } from "./audit.js";
import { admin } from "./context.js";
import { keys } from "./keys.js";
import { redraw, redrawIfChanged } from "./lists.js";
import { machines } from "./machines.js";
import { invitations, rooms } from "./rooms.js";
import { enter, forgetPlaces } from "./search.js";
import { subscriptions } from "./subscriptions.js";
import { overview } from "./tenants.js";
import { tokens } from "./tokens.js";
import { client, everyItem } from "../lib/api.js";
import { byId, control, fill, h } from "../lib/dom.js";
import { stored } from "../lib/storage.js";

const token = stored("admin-token", sessionStorage);

const VIEWS = new Map(
  Object.entries({ overview, machines, rooms, invitations, keys, subscriptions, tokens, audit }),
);

function signOut(problem = "") {
  token.set(null);
  forgetPlaces();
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

let latest = 0;
// What keeps the view on the page up to date, if anything must.
let update = null;

admin.show = async () => {
  if (!token.get()) return signOut();
  const turn = ++latest;
  update = null;
  const name = VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  Object.assign(admin, { relay: client(token.get()), api: client(token.get(), "/relay/v1/admin") });
  enter(name);
  let view;
  let next = CHANGING.has(name) ? () => refresh(name) : null;
  try {
    admin.operator = (await admin.api.get("/self")).role === "operator";
    admin.tenants = await everyItem((page) => admin.api.get("/tenants", page));
    if (!admin.tenants.some((tenant) => tenant.tenant_id === admin.tenantId)) admin.tenantId = undefined;
    view = await VIEWS.get(name)();
  } catch (error) {
    if (error.status === 401 || error.status === 403) return signOut(error.message);
    view = h("p.notice.bad", { role: "alert" }, error.message);
    next = error.passing ? admin.show : null;
  }
  if (turn !== latest || !token.get()) return;
  const options = admin.tenants.map(({ tenant_id, name }) =>
    h("option", { value: tenant_id, selected: tenant_id === admin.tenantId }, name),
  );
  fill(byId("tenant"), admin.operator && h("option", { value: "" }, "All tenants"), options);
  for (const tab of byId("tabs").querySelectorAll("a"))
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  redraw(view);
  update = next;
  byId("stale").hidden = true;
  byId("signed-out").hidden = true;
  byId("signed-in").hidden = false;
};

const isBusy = () => document.querySelector("dialog[open]") || !getSelection().isCollapsed;

async function refresh(name) {
  const [turn, rows] = [latest, admin.place.rows];
  const stillWanted = () => turn === latest && rows === admin.place.rows && token.get();
  try {
    const view = await VIEWS.get(name)();
    if (!stillWanted() || isBusy()) return;
    byId("stale").hidden = true;
    redrawIfChanged(view);
  } catch (error) {
    if (!stillWanted()) return;
    if (error.passing) byId("stale").hidden = false;
    else await admin.show();
  }
}

async function keepRefreshing() {
  if (token.get() && !document.hidden && !isBusy()) await update?.();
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
