// The overview: what to do next, recent activity, and each tenant's usage against its quotas.

import { activityChart } from "./chart.js";
import { alsoLost, named, rowAction, sealedAnswers } from "./context.js";
import { change, changesIn, tenantForm } from "./limits.js";
import { fresh, table } from "./lists.js";
import { showToken } from "./tokens.js";
import { admin } from "./state.js";
import { action, confirmLoss, copyable, dialog } from "../lib/dialogs.js";
import { badge, byId, bytes, counted, download, h, text } from "../lib/dom.js";

const DEFAULT_TENANT = "00000000-0000-4000-8000-000000000000";
const END = '{"type":"end"}\n';

/** @param {string} label @param {number} used @param {number} [quota] @param {(count: number) => string} [shown] */
function usage(label, used, quota, shown = (count) => count.toLocaleString("en")) {
  if (quota === undefined) return shown(used);
  const meter = h("meter", {
    value: used,
    max: quota,
    high: quota * 0.9,
    optimum: 0,
    "aria-label": `${label} used`,
  });
  return [`${shown(used)} of ${shown(quota)}`, meter];
}

async function create() {
  /** @param {FormData} form */
  const submit = (form) => admin.api.post("/tenants", { name: "", ...changesIn(form) });
  const made = await dialog({ title: "New tenant", body: tenantForm(), confirm: "Create", submit });
  if (made) await showToken(made.token);
  await admin.show();
}

/** @param {string} id */
async function save(id) {
  const response = await admin.api.send("GET", `/tenants/${id}/export`);
  const lines = await response.blob().catch(() => new Blob());
  if ((await lines.slice(-END.length).text()) !== END)
    throw new Error("The export was cut short. Check the relay's log and its proxy, and try again.");
  download(`tenant-${id}.jsonl`, lines);
}

/** @param {string} id */
async function exportTenant(id) {
  const { name, sealed_answers } = await fresh("tenant", id);
  if (!sealed_answers) return save(id);
  const lack = `The export will lack ${sealedAnswers(sealed_answers)}. Export again when no round is open.`;
  return dialog({
    title: ["Export ", text(name), "?"],
    body: h("p", {}, lack),
    confirm: "Export",
    submit: () => save(id),
  });
}

/** @param {string} id */
async function remove(id) {
  const tenant = await fresh("tenant", id);
  const loss =
    `Its tokens, ${counted(tenant.machines, "machine")}, ${counted(tenant.rooms, "room")} ` +
    `and ${counted(tenant.entries, "entry", "entries")} are deleted for good.${alsoLost(tenant)}`;
  return confirmLoss(["Delete ", text(tenant.name), "?"], loss, "Delete", () =>
    admin.api.delete(`/tenants/${id}`),
  );
}

/** @param {Api.TenantItem} tenant */
function actions({ name, tenant_id, suspended }) {
  const suspend = () =>
    confirmLoss(
      ["Suspend ", text(name), "?"],
      "Its tokens, machines and rooms are refused at once. Only its subscriptions end.",
      "Suspend",
      () => admin.api.post(`/tenants/${tenant_id}/suspend`),
    );
  return [
    rowAction("Export", name, () => exportTenant(tenant_id)),
    admin.operator && [
      rowAction("Change", name, () => change(tenant_id)),
      suspended
        ? rowAction("Resume", name, () => admin.api.post(`/tenants/${tenant_id}/resume`))
        : rowAction("Suspend", name, suspend),
      tenant_id !== DEFAULT_TENANT && rowAction("Delete", name, () => remove(tenant_id)),
    ],
  ];
}

/** @type {import("./lists.js").Columns<Api.TenantItem>} */
const COLUMNS = {
  Tenant: (tenant) => [named(tenant.name, tenant.tenant_id), tenant.suspended && badge("suspended", "bad")],
  Machines: (tenant) => usage("Machines", tenant.machines, tenant.max_machines),
  Rooms: (tenant) => usage("Rooms", tenant.rooms, tenant.max_rooms),
  Stored: (tenant) => usage("Bytes", tenant.stored_bytes, tenant.max_bytes, bytes),
  Entries: (tenant) => tenant.entries.toLocaleString("en"),
  Kept: (tenant) => (tenant.retention_days ? counted(tenant.retention_days, "day") : "For good"),
  Actions: actions,
};

function nextStep() {
  const { origin = "" } = byId("signed-in").dataset;
  return h(
    "section.card.stack",
    {},
    h("h2", {}, "Next: make the first room"),
    h(
      "p",
      {},
      "In Vis, choose Settings → General → New room → Another relay, ",
      "and give it your admin token and this address.",
    ),
    copyable("The relay's address", origin),
    h("p", {}, "Or in a terminal, with the token in ", h("code", {}, "RELAY_ADMIN_TOKEN"), ":"),
    copyable("Command", `RELAY_URL=${origin} relay new my-room --as my-name && relay watch --web`),
  );
}

export async function overview() {
  const tenants = admin.tenants.filter((tenant) => [undefined, tenant.tenant_id].includes(admin.tenantId));
  return [
    tenants.some((tenant) => tenant.rooms) ? await activityChart() : nextStep(),
    h(
      "div.row",
      {},
      h("h2", {}, admin.operator ? "Tenants" : "Your tenant"),
      admin.operator && action("New tenant", create, "end"),
    ),
    table("Tenants", COLUMNS, tenants, (tenant) => tenant.tenant_id),
  ];
}
