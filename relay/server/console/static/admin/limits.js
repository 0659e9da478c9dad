// The form for a tenant's name, quotas and retention.

import { admin, fresh, withId } from "./context.js";
import { confirmLoss, dialog, field } from "../lib/dialogs.js";
import { counted, h } from "../lib/dom.js";

// A number field would drop the letters of "10GB" or "2 weeks" without a word.
const COUNT = {
  inputmode: "numeric",
  pattern: " *[0-9]{0,15} *",
  title: "A whole number, or nothing for no limit",
};
const UNITS = Object.entries({ TB: 1e12, TiB: 2 ** 40, GB: 1e9, GiB: 2 ** 30, MB: 1e6, MiB: 2 ** 20 });

function exactSize(count) {
  const [unit, size] = UNITS.find(([, size]) => count && count % size === 0) ?? ["", 1];
  return `${count / size}${unit}`;
}

// The relay reads a size, by the rule that the command line uses.
const LIMITS = {
  max_machines: { label: "Machines", attributes: COUNT, show: String, read: Number },
  max_rooms: { label: "Rooms", attributes: COUNT, show: String, read: Number },
  max_bytes: { label: "Storage, such as 10GB", attributes: {}, show: exactSize, read: String },
  retention_days: { label: "Days to keep a thread", attributes: COUNT, show: String, read: Number },
};

const asTyped = (tenant, key) => (key in tenant ? (LIMITS[key]?.show ?? String)(tenant[key]) : "");

export function tenantForm(tenant = {}) {
  const limits = Object.entries(LIMITS).map(([key, { label, attributes }]) =>
    field(label, key, {
      ...attributes,
      value: asTyped(tenant, key),
      placeholder: "No limit",
      autocomplete: "off",
    }),
  );
  return [
    field("Name", "name", { required: true, maxlength: 80, value: tenant.name }),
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
 * @returns {Record<string, any>}
 */
export function changesIn(form, tenant = {}) {
  const changed = [...form]
    .map(([key, typed]) => [key, typed.trim()])
    .filter(([key, typed]) => typed !== asTyped(tenant, key));
  const value = (key, typed) => (key in LIMITS ? (typed ? LIMITS[key].read(typed) : null) : typed);
  return Object.fromEntries(changed.map(([key, typed]) => [key, value(key, typed)]));
}

export async function change(id) {
  const tenant = await fresh("tenant", id);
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
