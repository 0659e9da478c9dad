import { auditAction, inTenant, named, rowAction, withId } from "./context.js";
import { pagedTable } from "./lists.js";
import { admin } from "./state.js";
import { confirmLoss } from "../lib/dialogs.js";
import { badge, h, text, time } from "../lib/dom.js";

/** @param {Api.KeyItem} key */
const revoke = (key) =>
  confirmLoss(
    ["Revoke the key of ", withId(key.name, key.key_id), "?"],
    "It stops at once. So do the keys, subscriptions and invitations that were made with it. Its entries stay.",
    "Revoke",
    () => admin.relay.delete(`/relay/v1/rooms/${key.room_id}/keys/${key.key_id}`),
  );

export function keys() {
  return pagedTable("Keys", "keys", (each) => each.key_id, "No key is in use.", {
    "Acts as": (key) => named(key.name, key.key_id),
    Kind: (key) =>
      h(
        "span.row",
        {},
        key.label && text(key.label),
        badge(key.pending ? "unopened link" : key.device ? "device" : "key"),
        key.moderates && badge("moderates", "accent"),
      ),
    ...("Tenant" in inTenant() && {
      Tenant: (key) => text(admin.tenants.find((each) => each.tenant_id === key.tenant_id)?.name ?? ""),
    }),
    Room: (key) => withId(key.room_name, key.room_id),
    Machine: (key) => withId(key.machine_name, key.machine_id),
    "Last used": (key) => (key.used_at ? time(key.used_at) : "never"),
    Expires: (key) => (key.expires_at ? time(key.expires_at) : "never"),
    Actions: (key) => [auditAction(key.name, key.key_id), rowAction("Revoke", key.name, () => revoke(key))],
  });
}
