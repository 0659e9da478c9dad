// How the things that an admin administers are named and counted.

import { find } from "./search.js";
import { admin } from "./state.js";
import { action } from "../lib/dialogs.js";
import { counted, h, text } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/** @param {string} id */
export const shortId = (id) => h("span.mono.muted.id", { title: id }, id.slice(0, 8));

/** @param {string} name @param {string} id */
export const named = (name, id) => [h("strong", {}, text(name)), h("div", {}, shortId(id))];

/**
 * Within a sentence. Many machines and rooms share a name.
 * @param {Child} name @param {string} id
 */
export const withId = (name, id) => [text(name), " ", shortId(id)];

/** @param {string[]} names */
export const few = (names) => [
  names.slice(0, 3).map((name, index) => [index > 0 && ", ", text(name)]),
  names.length > 3 && ` and ${names.length - 3} more`,
];

/**
 * A row's button. The page is drawn again unless `run` was cancelled.
 * @param {string} label @param {string} name @param {() => unknown} run
 */
export const rowAction = (label, name, run) =>
  action(label, async () => (await run()) && admin.show(), "quiet", { "aria-label": `${label} ${name}` });

/** @param {string} name @param {string} id */
export const auditAction = (name, id) => rowAction("Audit", name, () => find("audit", id));

/** @returns {Record<string, (item: { tenant_name?: string }) => Child>} */
export const inTenant = () =>
  admin.operator && !admin.tenantId ? { Tenant: (item) => text(item.tenant_name) } : {};

/** @param {number} count */
export const sealedAnswers = (count) => `${counted(count, "sealed answer")} of open rounds`;

/** @param {{ sealed_answers?: number }[]} tenantsOrRooms */
export function alsoLost(...tenantsOrRooms) {
  const count = tenantsOrRooms.reduce((sum, each) => sum + (each.sealed_answers ?? 0), 0);
  return count ? ` This also deletes ${sealedAnswers(count)}, which no export has.` : "";
}
