// The signed-in admin, and how the things that it administers are named and counted.

import { action } from "../lib/dialogs.js";
import { counted, h, text } from "../lib/dom.js";

// `relay` calls any path and `api` the administration's. `show` draws the page again, and `find` opens a tab
// with a search. `place` is where the admin is in this tab: its search, its filters, and how many rows are shown.
export const admin = {
  relay: null,
  api: null,
  operator: false,
  tenants: [],
  tenantId: undefined,
  place: null,
  show: null,
  find: null,
};

export const shortId = (id) => h("span.mono.muted.id", { title: id }, id.slice(0, 8));

export const named = (name, id) => [h("strong", {}, text(name)), h("div", {}, shortId(id))];

// Within a sentence. Many machines and rooms share a name.
export const withId = (name, id) => [text(name), " ", shortId(id)];

export const few = (names) => [
  names.slice(0, 3).map((name, index) => [index > 0 && ", ", text(name)]),
  names.length > 3 && ` and ${names.length - 3} more`,
];

// A row's button. The page is drawn again unless `run` was cancelled.
export const rowAction = (label, name, run) =>
  action(label, async () => (await run()) && admin.show(), "quiet", { "aria-label": `${label} ${name}` });

export const auditAction = (name, id) => rowAction("Audit", name, () => admin.find("audit", id));

export const inTenant = () =>
  admin.operator && !admin.tenantId ? { Tenant: (item) => text(item.tenant_name ?? "") } : {};

// A row may be hours old, so whatever warns or fills a form reads its item again.
export async function fresh(kind, id) {
  const [item] = (await admin.api.get(`/${kind}s`, { [`${kind}_id`]: id })).items;
  if (item) return item;
  await admin.show();
  throw new Error("That no longer exists.");
}

export const sealedAnswers = (count) => `${counted(count, "sealed answer")} of open rounds`;

export function alsoLost(...tenantsOrRooms) {
  const count = tenantsOrRooms.reduce((sum, each) => sum + (each.sealed_answers ?? 0), 0);
  return count ? ` This also deletes ${sealedAnswers(count)}, which no export has.` : "";
}
