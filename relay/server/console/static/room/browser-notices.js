// The browser's own notifications, for those who ask for them.

import { check } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { stored } from "../lib/storage.js";
import { slice } from "./state.js";

/** @import { Stored } from "../lib/storage.js" */
/** @typedef {{ key: string, title: string, body: string, href: string }} Notice */

const MOST_REMEMBERED = 1000;

// The keys of what has been told, shared so that one tab tells each. Absent until someone opts in.
/** @type {Stored<string[]>} */
const told = stored("told");
const notices = slice("browser-notices", {
  waiting: /** @type {Notice[]} */ ([]),
  showing: /** @type {Set<Notification>} */ (new Set()),
});

const isOn = () => Boolean(told.get()) && window.Notification?.permission === "granted";

/** @param {Notice[]} items All that waits now. */
export function notifyOfNew(items) {
  if (JSON.stringify(items) !== JSON.stringify(notices.waiting)) notices.waiting = items;
  // It has been dealt with, or its text has been redacted.
  for (const notice of notices.showing)
    if (!items.some(({ key, body }) => key === notice.tag && body === notice.body)) {
      notice.close();
      notices.showing.delete(notice);
    }
  if (!isOn()) return;
  const known = told.get() ?? [];
  const fresh = items.filter(({ key }) => !known.includes(key));
  if (!fresh.length) return;
  told.set([...fresh.map(({ key }) => key), ...known].slice(0, MOST_REMEMBERED));
  if (document.hasFocus()) return;
  const [{ key, title, body, href }] = fresh;
  const more = fresh.length > 1 ? `, and ${fresh.length - 1} more` : "";
  try {
    const notice = new Notification(title + more, { body, tag: key });
    notices.showing.add(notice);
    notice.onclick = () => [window.focus(), location.assign(href), notice.close()];
  } catch {
    // A phone's browser grants the permission, and then lets only a service worker use it.
  }
}

export function noticeSwitch() {
  const problem = h("p.notice", { role: "alert", hidden: true });
  /** @param {Event} event */
  async function onchange(event) {
    const target = /** @type {HTMLInputElement} */ (event.target);
    const refused = target.checked && (await window.Notification?.requestPermission()) !== "granted";
    told.set(target.checked && !refused ? notices.waiting.map(({ key }) => key) : null);
    target.checked = isOn();
    problem.textContent =
      "This browser does not allow notifications from the relay. Check its site settings.";
    problem.hidden = !refused;
  }
  const label = "Notify me in this browser when something needs me";
  return h("div.stack", {}, check(label, "browser-notices", { checked: isOn(), onchange }), problem);
}
