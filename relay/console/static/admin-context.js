// The signed-in admin, and the tables in which its lists are shown.

import { action } from "./dialogs.js";
import { h, text } from "./dom.js";

// `relay` calls any path and `api` the administration's. `show` draws the page again.
export const admin = {
  relay: null,
  api: null,
  operator: false,
  tenants: [],
  tenantId: undefined,
  show: null,
};

export const named = (name, id) => [
  h("strong", {}, text(name)),
  h("div.mono.muted", { title: id }, id.slice(0, 8)),
];

// A row's button. The page is drawn again unless `run` was cancelled.
export const rowAction = (label, name, run) =>
  action(label, async () => (await run()) && admin.show(), "quiet", { "aria-label": `${label} ${name}` });

export const inTenant = () =>
  admin.operator && !admin.tenantId ? { Tenant: (item) => text(item.tenant_name ?? "") } : {};

// `columns` maps each heading to a function of an item.
export function table(label, columns, items) {
  const row = (item) =>
    h(
      "tr",
      {},
      Object.values(columns).map((cell) => h("td", {}, cell(item))),
    );
  const body = h("tbody", {}, items.map(row));
  const headings = Object.keys(columns).map((heading) => h("th", { scope: "col" }, heading));
  const element = h(
    "div.card.table",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), body),
  );
  return Object.assign(element, { add: (more) => body.append(...more.map(row)) });
}

export async function pagedTable(label, path, columns, empty) {
  const read = (cursor) => admin.api.get(path, { tenant_id: admin.tenantId, cursor });
  let page = await read();
  if (!page.items.length) return h("p.card.muted.empty", {}, empty);
  const shown = table(label, columns, page.items);
  async function load() {
    page = await read(page.next);
    shown.add(page.items);
    more.hidden = !page.next;
  }
  const more = action("Show more", load, "wide", { hidden: !page.next });
  return [shown, more];
}
