// The audit log. Pressing an actor, an action or an object keeps only its events.

import { admin, inTenant, shortId, withId } from "./context.js";
import { pagedTable } from "./lists.js";
import { action } from "../lib/dialogs.js";
import { h, text, time } from "../lib/dom.js";

const OBJECTS = { machine_id: "machine", room_id: "room", token_id: "token", invite_id: "invitation" };

// What each filter's value was called where it was pressed.
const labels = new Map();

function setFilters(filters) {
  Object.assign(admin.place, { filters, rows: 0 });
  return admin.show();
}

function filterButton(key, value, content, relation) {
  function keep(label) {
    labels.set(`${key} ${value}`, `${relation} ${label}`);
    return setFilters({ ...admin.place.filters, [key]: value });
  }
  const button = action(content, () => keep(button.textContent), "quiet", {
    title: "Show only these events",
  });
  return button;
}

function chip([key, value]) {
  const { [key]: _, ...others } = admin.place.filters;
  const label = labels.get(`${key} ${value}`);
  return action([text(label), " ×"], () => setFilters(others), "", {
    "aria-label": `Remove filter: ${label}`,
  });
}

const thing = (kind, name, id) => [h("span.muted", {}, `${kind} `), name ? withId(name, id) : shortId(id)];

function actor({ actor, actor_name }) {
  const [kind, id] = actor.split(":");
  return filterButton("actor", actor, id ? thing(kind, actor_name, id) : kind, "By");
}

function fact(event, key, value) {
  if (key.endsWith("_id") && typeof value === "string") {
    const kind = key.slice(0, -3);
    const shown = thing(
      OBJECTS[key] ?? (key === "by_key_id" ? "done with key" : kind),
      event[`${kind}_name`],
      value,
    );
    return OBJECTS[key] ? filterButton(key, value, shown, "About") : h("span", {}, shown);
  }
  if (key === "device") return value && h("span.muted", {}, "as a device link");
  if (key === "name" && (event.token_name ?? event.room_name)) return null;
  const shown = key.endsWith("_at") && value ? time(value) : text(String(value ?? "none"));
  return h("span", {}, h("span.muted", {}, `${key.replaceAll("_", " ")} `), shown);
}

export async function audit() {
  const columns = {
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
  };
  const chips = Object.entries(admin.place.filters).map(chip);
  return [
    chips.length
      ? h("div.row.chips", {}, chips)
      : h("p.muted.small", {}, "Press a name or an action to see only its events."),
    await pagedTable("Audit log", "/audit", columns, "Nothing has happened yet.", "event_id"),
  ];
}
