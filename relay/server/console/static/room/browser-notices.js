// The browser's own notifications, for those who ask for them.

import { check } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { stored } from "../lib/storage.js";

const MOST_REMEMBERED = 1000;

// The keys of what has been told, shared so that one tab tells each. Absent until someone opts in.
const told = stored("told");
/** @type {{ key: string, title: string, body: string, href: string }[]} */
let waiting = [];
/** @type {Set<Notification>} */
const showing = new Set();

const isOn = () => Boolean(told.get()) && window.Notification?.permission === "granted";

/** @param {typeof waiting} items All that waits now. */
export function notifyOfNew(items) {
  waiting = items;
  // It has been dealt with, or its text has been redacted.
  for (const notice of showing)
    if (!items.some(({ key, body }) => key === notice.tag && body === notice.body)) {
      notice.close();
      showing.delete(notice);
    }
  if (!isOn()) return;
  const known = told.get();
  const fresh = items.filter(({ key }) => !known.includes(key));
  if (!fresh.length) return;
  told.set([...fresh.map(({ key }) => key), ...known].slice(0, MOST_REMEMBERED));
  if (document.hasFocus()) return;
  const [{ key, title, body, href }] = fresh;
  const more = fresh.length > 1 ? `, and ${fresh.length - 1} more` : "";
  try {
    const notice = new Notification(title + more, { body, tag: key });
    showing.add(notice);
    notice.onclick = () => [window.focus(), location.assign(href), notice.close()];
  } catch {
    // A phone's browser grants the permission, and then lets only a service worker use it.
  }
}

export function noticeSwitch() {
  const problem = h("p.notice", { role: "alert", hidden: true });
  async function onchange({ target }) {
    const refused = target.checked && (await window.Notification?.requestPermission()) !== "granted";
    told.set(target.checked && !refused && waiting.map(({ key }) => key));
    target.checked = isOn();
    problem.textContent =
      "This browser does not allow notifications from the relay. Check its site settings.";
    problem.hidden = !refused;
  }
  const label = "Notify me in this browser when something needs me";
  return h("div.stack", {}, check(label, "browser-notices", { checked: isOn(), onchange }), problem);
}
