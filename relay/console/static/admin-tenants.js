// The overview: what to do next, recent activity, and each tenant's usage against its quotas.

import { activityChart } from "./admin-chart.js";
import { admin, named, rowAction, table } from "./admin-context.js";
import { showToken } from "./admin-tokens.js";
import { action, confirmLoss, copyable, dialog, field } from "./dialogs.js";
import { badge, byId, bytes, counted, download, h, text } from "./dom.js";

const DEFAULT_TENANT = "00000000-0000-4000-8000-000000000000";
const LIMITS = {
  max_machines: "Machines",
  max_rooms: "Rooms",
  max_bytes: "Stored bytes",
  retention_days: "Days to keep a thread",
};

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

function tenantForm(tenant = {}) {
  const limits = Object.entries(LIMITS).map(([key, label]) =>
    field(label, key, {
      type: "number",
      min: key === "retention_days" ? 1 : 0,
      value: tenant[key],
      placeholder: "No limit",
    }),
  );
  return [
    field("Name", "name", { required: true, maxlength: 80, value: tenant.name }),
    h("div.row", {}, limits.slice(0, 2)),
    h("div.row", {}, limits.slice(2)),
    h(
      "p.muted.small",
      {},
      "Lowering a quota removes nothing. ",
      "A thread that has been quiet for longer than it is kept is deleted for good.",
    ),
  ];
}

/** @returns {Record<string, any>} */
const given = (form, blank) => ({
  name: form.get("name").trim(),
  ...Object.fromEntries(
    Object.keys(LIMITS).map((key) => [key, form.get(key) === "" ? blank : Number(form.get(key))]),
  ),
});

async function create() {
  const submit = (form) => admin.api.post("/tenants", given(form, undefined));
  const made = await dialog({ title: "New tenant", body: tenantForm(), confirm: "Create", submit });
  if (made) await showToken(made.token);
  await admin.show();
}

function change(tenant) {
  async function submit(form) {
    const changes = given(form, null);
    const save = () => admin.api.patch(`/tenants/${tenant.tenant_id}`, changes);
    if (!(changes.retention_days && changes.retention_days < (tenant.retention_days ?? Infinity)))
      return save();
    const loss =
      `Every thread that has been quiet for ${counted(changes.retention_days, "day")} ` +
      "is deleted for good, starting now.";
    if (!(await confirmLoss("Keep less?", loss, "Delete old threads", save)))
      throw new Error("Nothing was changed.");
  }
  return dialog({ title: ["Change ", text(tenant.name)], body: tenantForm(tenant), confirm: "Save", submit });
}

function actions(tenant) {
  const { name, tenant_id } = tenant;
  const path = `/tenants/${tenant_id}`;
  const save = async () =>
    download(`tenant-${tenant_id}.jsonl`, await (await admin.api.send("GET", `${path}/export`)).blob());
  const suspend = () =>
    confirmLoss(
      ["Suspend ", text(name), "?"],
      "Its tokens, machines and rooms are refused at once. Nothing is lost.",
      "Suspend",
      () => admin.api.post(`${path}/suspend`),
    );
  const holdings =
    `${counted(tenant.machines, "machine")}, ${counted(tenant.rooms, "room")} ` +
    `and ${counted(tenant.entries, "entry", "entries")}`;
  const remove = () =>
    confirmLoss(["Delete ", text(name), "?"], `Its tokens, ${holdings} are deleted for good.`, "Delete", () =>
      admin.api.delete(path),
    );
  return [
    rowAction("Export", name, save),
    admin.operator && [
      rowAction("Change", name, () => change(tenant)),
      tenant.suspended
        ? rowAction("Resume", name, () => admin.api.post(`${path}/resume`))
        : rowAction("Suspend", name, suspend),
      tenant_id !== DEFAULT_TENANT && rowAction("Delete", name, remove),
    ],
  ];
}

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
  const { origin } = byId("signed-in").dataset;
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
    table("Tenants", COLUMNS, tenants),
  ];
}
