// What a council cost, as its members reported it.

import { counted, h, text } from "../lib/dom.js";
import { shortName } from "./answers.js";

const UNKNOWN = "unknown";

/** @param {number} usd */
const money = (usd) =>
  usd.toLocaleString("en", { style: "currency", currency: "USD", maximumFractionDigits: usd < 1 ? 4 : 2 });

/** @param {number | null} count */
const amount = (count, unit = "") =>
  count === null ? UNKNOWN : count.toLocaleString("en", { maximumFractionDigits: 1 }) + unit;

/** @param {Api.CouncilView} council */
function total({ seats, outcome }) {
  const costs = seats.flatMap((seat) => seat.cost_usd ?? []);
  if (!costs.length) return outcome ? "Cost: unknown, as no member reported one" : "Cost: none reported yet";
  const silent = seats.length - costs.length;
  const unpriced = seats.reduce((sum, seat) => sum + (seat.unpriced_answers ?? 0), 0);
  const gaps = [silent && counted(silent, "member"), unpriced && counted(unpriced, "other answer")].filter(
    Boolean,
  );
  const sum = money(costs.reduce((a, b) => a + b));
  return `Cost${outcome ? "" : " so far"}: ${sum}${gaps.length ? `, and unknown for ${gaps.join(" and ")}` : ""}`;
}

/** @type {Record<string, (seat: Api.CouncilSeat) => string>} */
const COLUMNS = {
  Model: (seat) => seat.model ?? UNKNOWN,
  Time: (seat) => amount(seat.seconds, " s"),
  "Tokens in": (seat) => amount(seat.input_tokens),
  "Tokens out": (seat) => amount(seat.output_tokens),
  Cost: ({ cost_usd, unpriced_answers }) =>
    cost_usd === null ? UNKNOWN : money(cost_usd) + (unpriced_answers ? " or more" : ""),
};

/** @param {Api.CouncilView} council @param {Element} [before] */
function draw(council, before) {
  const names = new Map(council.participants.map((each) => [each.session_id, shortName(each)]));
  /** @param {Api.CouncilSeat} seat */
  const row = (seat) =>
    h(
      "tr",
      {},
      h("td", {}, h("strong", {}, text(names.get(seat.session_id) ?? seat.name))),
      Object.entries(COLUMNS).map(([label, cell]) => h("td", { "data-label": label }, text(cell(seat)))),
    );
  const labels = ["Member", ...Object.keys(COLUMNS)].map((label) => h("th", {}, label));
  return h(
    "details.cost",
    { open: before?.hasAttribute("open") },
    h("summary.small", {}, total(council)),
    h(
      "div.card.table",
      { tabindex: 0, role: "group", "aria-label": "Usage" },
      h("table", {}, h("thead", {}, h("tr", {}, labels)), h("tbody", {}, council.seats.map(row))),
    ),
    h(
      "p.muted.small",
      {},
      "These are the members' own reports. A sealed answer counts once its step closes.",
    ),
  );
}

/** @param {Api.CouncilView} council @returns {import("./panel.js").Part} */
export const costPart = (council) => ({
  key: "cost",
  shows: [council.seats, council.outcome],
  draw: (before) => draw(council, before),
});
