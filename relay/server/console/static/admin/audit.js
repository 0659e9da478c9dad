// The audit log. Pressing an actor, an action or an object keeps only its events.

import { inTenant, shortId, withId } from "./context.js";
import { pagedTable } from "./lists.js";
import { admin } from "./state.js";
import { action } from "../lib/dialogs.js";
import { h, text, time } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Filter } from "./state.js" */

/** @param {string} key @param {Filter[]} added */
function replaceFilter(key, ...added) {
  admin.place.filters = [...admin.place.filters.filter((each) => each.key !== key), ...added];
  admin.place.rows = 0;
  return admin.show();
}

/** @param {string} key @param {string} value @param {Child} content @param {string} relation */
function filterButton(key, value, content, relation) {
  const label = `${relation} ${h("span", {}, content).textContent}`;
  return action(content, () => replaceFilter(key, { key, value, label }), "quiet", {
    title: "Show only these events",
  });
}

/** @param {Filter} filter */
const chip = ({ key, label }) =>
  action([text(label), " ×"], () => replaceFilter(key), "", { "aria-label": `Remove filter: ${label}` });

/** @param {string} kind @param {string} id @param {string} [name] @param {string} [holder] */
const thing = (kind, id, name, holder) => [
  h("span.muted", {}, `${kind} `),
  name ? withId([text(name), holder && [" of ", text(holder)]], id) : shortId(id),
];

/** @param {Api.AuditItem} event */
function actor({ actor, actor_name, actor_holder }) {
  const [kind, id] = actor.split(":");
  return filterButton("actor", actor, id ? thing(kind, id, actor_name, actor_holder) : kind, "By");
}

/** @param {Api.AuditItem} event @param {string} key @param {string} id */
function object(event, key, id) {
  /** @param {Parameters<typeof thing>} parts */
  const about = (...parts) =>
    filterButton(key.replace("former_owner", "machine"), id, thing(...parts), "About");
  switch (key) {
    case "machine_id":
      return about(event.action === "room.transfer" ? "new owner" : "machine", id, event.machine_name);
    case "former_owner_id":
      return about("former owner", id, event.former_owner_name);
    case "room_id":
      return about("room", id, event.room_name);
    case "token_id":
      return about("token", id, event.token_name, event.token_holder);
    case "invite_id":
      return about("invitation", id);
    case "session_id":
      return h("span", {}, thing("session", id, event.session_name));
    default:
      return h("span", {}, thing(key === "by_key_id" ? "done with key" : key.slice(0, -3), id));
  }
}

/** @param {Api.AuditItem} event @param {string} key @param {unknown} value */
function fact(event, key, value) {
  if (key.endsWith("_id") && typeof value === "string") return object(event, key, value);
  if (key === "device") return Boolean(value) && h("span.muted", {}, "as a device link");
  if (key === "name" && (event.token_name ?? event.room_name)) return null;
  if (key === "machine_name" && value === event.machine_name) return null;
  const shown = key.endsWith("_at") && value ? time(Number(value)) : text(String(value ?? "none"));
  return h("span", {}, h("span.muted", {}, `${key.replaceAll("_", " ")} `), shown);
}

export async function audit() {
  const chips = admin.place.filters.map(chip);
  return [
    chips.length
      ? h("div.row.chips", {}, chips)
      : h("p.muted.small", {}, "Press a name or an action to see only its events."),
    await pagedTable("Audit log", "audit", (event) => event.event_id, "Nothing has happened yet.", {
      When: (event) => time(event.created_at),
      ...inTenant(),
      Who: actor,
      Action: (event) => filterButton("action", event.action, h("code", {}, event.action), "Only"),
      Subject: (event) =>
        h(
          "span.row",
          {},
          Object.entries(event.subject).map(([key, value]) => fact(event, key, value)),
        ),
    }),
  ];
}
