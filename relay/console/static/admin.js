// Signing in, and choosing what to show.

import { admin, inTenant, pagedTable } from "./admin-context.js";
import { machines } from "./admin-machines.js";
import { invitations, rooms } from "./admin-rooms.js";
import { subscriptions } from "./admin-subscriptions.js";
import { overview } from "./admin-tenants.js";
import { tokens } from "./admin-tokens.js";
import { client, everyItem } from "./api.js";
import { byId, control, fill, h, text, time } from "./dom.js";
import { stored } from "./storage.js";

const token = stored("admin-token", sessionStorage);

function audit() {
  const shown = (key, value) =>
    key.endsWith("_at") ? time(value) : text(/_id$/.test(key) ? String(value).slice(0, 8) : String(value));
  const fact = ([key, value]) =>
    h(
      "span",
      { title: String(value) },
      h("span.muted", {}, `${key.replace(/_id$/, "")} `),
      shown(key, value),
    );
  const columns = {
    When: (event) => time(event.created_at),
    ...inTenant(),
    Who: (event) => [
      event.actor_name && h("span.muted", {}, `${event.actor.split(":")[0]} `),
      text(event.actor_name ?? event.actor),
    ],
    Action: (event) => h("code", {}, event.action),
    Subject: (event) => h("span.row", {}, Object.entries(event.subject).map(fact)),
  };
  return pagedTable("Audit log", "/audit", columns, "Nothing has happened yet.");
}

const VIEWS = new Map(
  Object.entries({ overview, machines, rooms, invitations, subscriptions, tokens, audit }),
);

function signOut(problem = "") {
  token.set(null);
  fill(byId("view"));
  fill(byId("tenant"));
  byId("signed-in").hidden = true;
  byId("signed-out").hidden = false;
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
}

let latest = 0;

admin.show = async () => {
  if (!token.get()) return signOut();
  const turn = ++latest;
  const name = VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  Object.assign(admin, { relay: client(token.get()), api: client(token.get(), "/relay/v1/admin") });
  let view;
  try {
    admin.operator = (await admin.api.get("/self")).role === "operator";
    admin.tenants = await everyItem(admin.api, "/tenants");
    if (!admin.tenants.some((tenant) => tenant.tenant_id === admin.tenantId)) admin.tenantId = undefined;
    view = await VIEWS.get(name)();
  } catch (error) {
    if (error.status === 401 || error.status === 403) return signOut(error.message);
    view = h("p.notice.bad", { role: "alert" }, error.message);
  }
  if (turn !== latest || !token.get()) return;
  const options = admin.tenants.map(({ tenant_id, name }) =>
    h("option", { value: tenant_id, selected: tenant_id === admin.tenantId }, name),
  );
  fill(byId("tenant"), admin.operator && h("option", { value: "" }, "All tenants"), options);
  for (const tab of byId("tabs").querySelectorAll("a"))
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  const hadFocus = byId("view").contains(document.activeElement);
  fill(byId("view"), view);
  byId("signed-out").hidden = true;
  byId("signed-in").hidden = false;
  if (hadFocus) byId("view").focus({ preventScroll: true });
};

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
