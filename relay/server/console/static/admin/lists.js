// The tables in which the admin's lists are shown, and keeping the admin's place in them.

import { admin } from "./context.js";
import { action } from "../lib/dialogs.js";
import { byId, counted, fill, h } from "../lib/dom.js";

const PAGE = 50;
const LARGEST_PAGE = 200;

// `columns` maps each heading to a function of an item, and `key` is the field that identifies one.
export function table(label, columns, items, key) {
  function row(item) {
    const cells = Object.entries(columns).map(([heading, cell]) =>
      h("td", { "data-label": heading }, cell(item)),
    );
    const element = h("tr", { "data-key": item[key] }, cells);
    // Namesakes' buttons have the same label.
    cells[0].id = `about-${item[key]}`;
    for (const button of element.querySelectorAll("button"))
      button.setAttribute("aria-describedby", cells[0].id);
    return element;
  }
  const body = h("tbody", {}, items.map(row));
  const headings = Object.keys(columns).map((heading) => h("th", { scope: "col" }, heading));
  const element = h(
    "div.card.table",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), body),
  );
  return Object.assign(element, { add: (more) => body.append(...more.map(row)) });
}

// What was typed may be a secret, so it goes in a request's body. A proxy may log a URL.
const readPage = (list, query) =>
  query.q ? admin.api.post("/search", { list, ...query }) : admin.api.get(`/${list}`, query);

// As many rows as were shown before, of those that pass this tab's search and filters.
export async function pagedTable(label, path, columns, empty, key = `${path.slice(1, -1)}_id`) {
  const { place } = admin;
  const query = { ...place.filters, tenant_id: admin.tenantId, q: place.search || undefined };
  let cursor;
  let count = 0;
  async function read(wanted) {
    const items = [];
    do {
      const limit = Math.min(wanted - items.length, LARGEST_PAGE);
      const page = await readPage(path.slice(1), { ...query, limit, cursor });
      items.push(...page.items);
      cursor = page.next;
    } while (cursor && items.length < wanted);
    count += items.length;
    return items;
  }
  const first = await read(Math.max(place.rows, PAGE));
  const narrowed = query.q || Object.keys(place.filters).length > 0;
  if (!count) return h("p.card.muted.empty", { role: "status" }, narrowed ? "Nothing matches." : empty);
  const shown = table(label, columns, first, key);
  const tally = () => (cursor ? `The first ${count.toLocaleString("en")}` : counted(count, "row"));
  const status = h("p.muted.small", { role: "status" }, tally());
  async function load() {
    shown.add(await read(PAGE));
    place.rows = count;
    status.textContent = tally();
    more.hidden = !cursor;
    if (!cursor) shown.focus({ preventScroll: true });
  }
  const more = action("Show more", load, "wide", { hidden: !cursor });
  return [shown, status, more];
}

// Replace the view, and leave the scroll and the focus where they were: on the same row, or else its neighbour.
export function redraw(content) {
  const view = byId("view");
  const focused = view.contains(document.activeElement) ? document.activeElement : null;
  const row = focused?.closest("tr");
  const [rowAt, buttonAt] = row
    ? [row.sectionRowIndex, [...row.querySelectorAll("button")].indexOf(/** @type {any} */ (focused))]
    : [];
  const [top, left] = [scrollY, view.querySelector(".table")?.scrollLeft ?? 0];
  fill(view, content);
  view.querySelector(".table")?.scrollTo({ left });
  scrollTo({ top });
  if (!focused) return;
  const rows = [...view.querySelectorAll("tr")].slice(1);
  const same = row && rows.find((each) => each.dataset.key === row.dataset.key);
  const buttons = (same ?? rows[Math.min(rowAt, rows.length - 1)])?.querySelectorAll("button") ?? [];
  ((same && buttons[buttonAt]) ?? buttons[0] ?? view).focus({ preventScroll: true });
}

// A screen reader loses its place in a table that is replaced.
export function redrawIfChanged(content) {
  const next = h("div", {}, content);
  if (next.textContent !== byId("view").textContent) redraw([...next.children]);
}
