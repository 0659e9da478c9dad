import { named, rowAction, withId } from "./context.js";
import { pagedTable } from "./lists.js";
import { admin } from "./state.js";
import { h, text } from "../lib/dom.js";
import { lastAttempt, stateBadge, terms, unsubscribe } from "../lib/subscriptions.js";

export function subscriptions() {
  return pagedTable(
    "Subscriptions",
    "subscriptions",
    (each) => each.subscription_id,
    "Nobody has subscribed to notices.",
    {
      To: (each) => named(each.site, each.subscription_id),
      Room: (each) => withId(each.room_name, each.room_id),
      For: (each) => [h("span.muted", {}, text(each.machine_name), " / "), text(each.name ?? "away")],
      Sends: terms,
      State: stateBadge,
      "Last attempt": lastAttempt,
      Actions: (each) =>
        rowAction("Remove", each.subscription_id.slice(0, 8), () => unsubscribe(admin.relay, each)),
    },
  );
}
