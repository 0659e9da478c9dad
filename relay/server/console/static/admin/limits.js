// The form for a tenant's name, quotas and retention.

import { withId } from "./context.js";
import { fresh } from "./lists.js";
import { admin } from "./state.js";
import { confirmLoss, dialog, field, typed } from "../lib/dialogs.js";
import { counted, h } from "../lib/dom.js";

// A number field would drop the letters of "10GB" or "2 weeks" without a word.
const COUNT = {
  inputmode: "numeric",
  pattern: " *[0-9]{0,15} *",
  title: "A whole number, or nothing for no limit",
};
const UNITS = Object.entries({ TB: 1e12, TiB: 2 ** 40, GB: 1e9, GiB: 2 ** 30, MB: 1e6, MiB: 2 ** 20 });

/** @param {number} count */
function exactSize(count) {
  const [unit, size] = UNITS.find(([, size]) => count && count % size === 0) ?? ["", 1];
  return `${count / size}${unit}`;
}

const LIMITS = /** @type {const} */ ([
  ["max_machines", "Machines"],
  ["max_rooms", "Rooms"],
  ["max_bytes", "Storage, such as 10GB"],
  ["retention_days", "Days to keep a thread"],
]);

/** @param {Api.TenantItem | undefined} tenant @param {(typeof LIMITS)[number][0]} key */
function asTyped(tenant, key) {
  const limit = tenant?.[key];
  if (limit === undefined) return "";
  return key === "max_bytes" ? exactSize(limit) : String(limit);
}

/** @param {Api.TenantItem} [tenant] */
export function tenantForm(tenant) {
  const limits = LIMITS.map(([key, label]) =>
    field(label, key, {
      ...(key !== "max_bytes" && COUNT),
      value: asTyped(tenant, key),
      placeholder: "No limit",
      autocomplete: "off",
    }),
  );
  return [
    field("Name", "name", { required: true, maxlength: 80, value: tenant?.name }),
    h("div.row.pair", {}, limits.slice(0, 2)),
    h("div.row.pair", {}, limits.slice(2)),
    h(
      "p.muted.small",
      {},
      "Lowering a quota removes nothing. ",
      "A thread that has been quiet for longer than it is kept is deleted for good.",
    ),
  ];
}

/**
 * Only what was changed, so that what another admin has set meanwhile stays.
 * @param {FormData} form @param {Api.TenantItem} [tenant]
 */
export function changesIn(form, tenant) {
  /** @type {Api.TenantChange} */
  const changes = {};
  const name = typed(form, "name").trim();
  if (name !== tenant?.name) changes.name = name;
  for (const [key] of LIMITS) {
    const given = typed(form, key).trim();
    if (given === asTyped(tenant, key)) continue;
    // The relay reads a size, by the rule that the command line uses.
    if (key === "max_bytes") changes[key] = given || null;
    else changes[key] = given ? Number(given) : null;
  }
  return changes;
}

/** @param {string} id */
export async function change(id) {
  const tenant = await fresh("tenant", id);
  /** @param {FormData} form */
  async function submit(form) {
    const changes = changesIn(form, tenant);
    const days = changes.retention_days;
    const save = () => admin.api.patch(`/tenants/${id}`, changes);
    if (!days || days >= ((await fresh("tenant", id)).retention_days ?? Infinity)) return save();
    const old = await admin.api.get(`/tenants/${id}/retention`, { days });
    const loss =
      `From now on, every thread that has been quiet for ${counted(days, "day")} is deleted for good. ` +
      `Now that is ${counted(old.threads, "thread")} with ${counted(old.entries, "entry", "entries")}, ` +
      `in ${counted(old.rooms, "room")}.`;
    if (!(await confirmLoss("Keep less?", loss, "Delete old threads", save)))
      throw new Error("Nothing was changed.");
  }
  return dialog({
    title: ["Change ", withId(tenant.name, id)],
    body: tenantForm(tenant),
    confirm: "Save",
    submit,
  });
}
