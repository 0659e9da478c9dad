// The tables in which the admin's lists are shown, and keeping the admin's place in them.

import { admin } from "./state.js";
import { action } from "../lib/dialogs.js";
import { byId, counted, fill, h } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @typedef {Api.Search["list"]} List
 */
/**
 * @template {List} Name
 * @typedef {Api.Route<`GET /relay/v1/admin/${Name extends "members" ? "rooms/{room_id}/members" : Name}`>["answer"]["items"][number]} Item
 */
/**
 * @template Row
 * @typedef {Record<string, (item: Row) => Child>} Columns What stands under each heading.
 */

const PAGE = 50;
const LARGEST_PAGE = 200;

/**
 * @template Row
 * @param {string} label @param {Columns<Row>} columns @param {Row[]} items
 * @param {(item: Row) => string | number} keyOf
 */
export function table(label, columns, items, keyOf) {
  /** @param {Row} item */
  function row(item) {
    const cells = Object.entries(columns).map(([heading, cell]) =>
      h("td", { "data-label": heading }, cell(item)),
    );
    const element = h("tr", { "data-key": keyOf(item) }, cells);
    // Namesakes' buttons have the same label.
    cells[0].id = `about-${keyOf(item)}`;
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
  /** @param {Row[]} more */
  const add = (more) => body.append(...more.map(row));
  return Object.assign(element, { add });
}

/**
 * What was typed may be a secret, so it goes in a request's body. A proxy may log a URL.
 * @template {List} Name
 * @param {Name} name @param {Omit<Api.Search, "list">} query
 */
export async function readPage(name, query) {
  /** @type {List} */
  const list = name;
  const page = await (query.q || list === "members"
    ? admin.api.post("/search", { list, ...query })
    : admin.api.get(`/${list}`, query));
  // A search answers as the list that it names does, which OpenAPI cannot say.
  return /** @type {{ items: Item<Name>[], next?: string }} */ (page);
}

/**
 * A row may be hours old, so whatever warns or fills a form reads its item again.
 * @template {"tenant" | "machine" | "room" | "invite"} Kind
 * @param {Kind} kind @param {string} id
 */
export async function fresh(kind, id) {
  const [item] = (await readPage(`${kind}s`, { [`${kind}_id`]: id })).items;
  if (item) return item;
  await admin.show();
  throw new Error("That no longer exists.");
}

/**
 * As many rows as were shown before, of those that pass this tab's search and filters.
 * @template {List} Name
 * @param {string} label @param {Name} list @param {(item: Item<Name>) => string | number} keyOf
 * @param {string} empty @param {Columns<Item<Name>>} columns
 */
export async function pagedTable(label, list, keyOf, empty, columns) {
  const { place } = admin;
  const filters = Object.fromEntries(place.filters.map(({ key, value }) => [key, value]));
  const query = { ...filters, tenant_id: admin.tenantId, q: place.search || undefined };
  /** @type {string | undefined} */
  let cursor;
  let count = 0;
  /** @param {number} wanted */
  async function read(wanted) {
    const items = [];
    do {
      const limit = Math.min(wanted - items.length, LARGEST_PAGE);
      const page = await readPage(list, { ...query, limit, cursor });
      items.push(...page.items);
      cursor = page.next;
    } while (cursor && items.length < wanted);
    count += items.length;
    return items;
  }
  const first = await read(Math.max(place.rows, PAGE));
  const narrowed = query.q || place.filters.length > 0;
  if (!count) return h("p.card.muted.empty", { role: "status" }, narrowed ? "Nothing matches." : empty);
  const shown = table(label, columns, first, keyOf);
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

/**
 * Replace the view, and leave the scroll and the focus where they were: on the same row, or else its neighbour.
 * @param {Child} content
 */
export function redraw(content) {
  const view = byId("view");
  const focused = view.contains(document.activeElement) ? document.activeElement : null;
  const row = focused?.closest("tr");
  const rowAt = row?.sectionRowIndex ?? -1;
  const buttonAt = [...(row?.querySelectorAll("button") ?? [])].findIndex((each) => each === focused);
  const [top, left] = [scrollY, view.querySelector(".table")?.scrollLeft ?? 0];
  fill(view, content);
  view.querySelector(".table")?.scrollTo({ left });
  scrollTo({ top });
  if (!focused) return;
  const rows = [...view.querySelectorAll("tr")].slice(1);
  const same = rows.find((each) => each.dataset.key === row?.dataset.key);
  const buttons = (same ?? rows[Math.min(rowAt, rows.length - 1)])?.querySelectorAll("button") ?? [];
  ((same && buttons[buttonAt]) ?? buttons[0] ?? view).focus({ preventScroll: true });
}

/**
 * A screen reader loses its place in a table that is replaced.
 * @param {Child} content
 */
export function redrawIfChanged(content) {
  const next = h("div", {}, content);
  if (next.textContent !== byId("view").textContent) redraw([...next.children]);
}
