// All that the admin page knows. The tenant, the searches and the filters outlast a reload, in this tab only.

import { client } from "../lib/api.js";
import { stored } from "../lib/storage.js";

/** @import { Stored } from "../lib/storage.js" */

/**
 * @typedef {{ key: string, value: string, label: string }} Filter
 * @typedef {{ search: string, filters: Filter[], rows: number }} Place Where the admin is in one list.
 */

/** @type {Stored<string>} */
export const token = stored("admin-token", sessionStorage);
/** @type {Stored<{ tenantId?: string, places: [string, Place][] }>} */
const remembered = stored("admin-place", sessionStorage);

const MAYBE_SECRET = /[\w-]{43}/;

export const admin = {
  /** Calls any path. */
  get relay() {
    return client(token.get() ?? "");
  },
  get api() {
    return client(token.get() ?? "", "/relay/v1/admin");
  },
  operator: false,
  /** @type {Api.TenantItem[]} */
  tenants: [],
  tenantId: remembered.get()?.tenantId,
  tab: "",
  places: new Map(remembered.get()?.places),
  get place() {
    const place = this.places.get(this.tab) ?? { search: "", filters: [], rows: 0 };
    this.places.set(this.tab, place);
    return place;
  },
  /** Counts the drawings, so that a slow one does not replace a later one. */
  turn: 0,
  /** What keeps the view up to date, if anything must. @type {(() => Promise<void>) | undefined} */
  update: undefined,
  /** The timer of a search that is still being typed. */
  typing: 0,
  /** Draws the page again. */
  show: async () => {},
};

export function remember() {
  remembered.set({
    tenantId: admin.tenantId,
    places: [...admin.places].map(([tab, { search, filters }]) => [
      tab,
      { search: MAYBE_SECRET.test(search) ? "" : search, filters, rows: 0 },
    ]),
  });
}

export function forget() {
  token.set(null);
  remembered.set(null);
  clearTimeout(admin.typing);
  admin.places.clear();
  admin.tenantId = undefined;
  admin.tab = "";
}
