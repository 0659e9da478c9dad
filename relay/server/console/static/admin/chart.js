// Entries a day, over the last two weeks.

import { admin } from "./state.js";
import { counted, h } from "../lib/dom.js";

export async function activityChart() {
  const { items } = await admin.api.get("/activity", { tenant_id: admin.tenantId });
  const byDay = Map.groupBy(items, ({ hour }) => new Date(hour).toDateString());
  const days = [...byDay.values()].slice(-14).map((hours) => ({
    date: new Date(hours[0].hour),
    entries: hours.reduce((sum, { entries }) => sum + entries, 0),
  }));
  const most = Math.max(1, ...days.map((day) => day.entries));
  /** @param {{ date: Date, entries: number }} day */
  function drawDay({ date, entries }) {
    const day = date.toLocaleDateString(undefined, { dateStyle: "medium" });
    const label = `${day}: ${counted(entries, "entry", "entries")}`;
    const bar = h("span.bar");
    bar.style.height = `${(entries / most) * 6}rem`;
    const count = entries > 0 && entries.toLocaleString("en", { notation: "compact" });
    return h(
      "div",
      { role: "img", "aria-label": label, title: label },
      h("span.count", {}, count),
      bar,
      h("span.muted", {}, date.getDate()),
    );
  }
  const total = days.reduce((sum, day) => sum + day.entries, 0);
  return h(
    "section.card.stack",
    {},
    h(
      "div.row",
      {},
      h("h2", {}, "Activity"),
      h("span.muted", {}, `${counted(total, "entry", "entries")} in 14 days`),
    ),
    h("div.chart", {}, days.map(drawDay)),
  );
}
