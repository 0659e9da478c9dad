// A button that opens a list of actions. The browser's popover stacks, places and dismisses it.

import { action } from "./dialogs.js";
import { h } from "./dom.js";

/**
 * `name` is what a screen reader says, where the label alone would not tell two items apart.
 * @typedef {{ label: string, name?: string, danger?: boolean, run?: () => unknown, href?: string }} Item
 * @typedef {Item | "-" | false | null | undefined | "" | 0} Line
 */

/** @param {Item} item */
function drawItem({ label, name, danger, run, href }) {
  const attributes = { role: "menuitem", tabindex: "-1", "aria-label": name };
  return run ? action(label, run, danger ? "bad" : "", attributes) : h("a", { href, ...attributes }, label);
}

/** @param {Element} list */
const itemsOf = (list) => [.../** @type {NodeListOf<HTMLElement>} */ (list.querySelectorAll("a, button"))];

/** @param {HTMLElement} list @param {KeyboardEvent} event */
function moveFocus(list, event) {
  if (event.key === "Tab") return list.hidePopover();
  const items = itemsOf(list);
  const at = items.findIndex((item) => item === document.activeElement);
  const place = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (place === undefined) return;
  event.preventDefault();
  items.at(place)?.focus();
}

/**
 * A menu that is drawn again while it is open stays open, on the same item.
 * @param {HTMLElement} opener @param {HTMLElement} list
 */
function takeOver(opener, list) {
  const before = document.querySelector("[role=menu]:popover-open");
  if (!before || before.ariaLabel !== list.ariaLabel) return;
  const chosen = document.activeElement?.textContent;
  queueMicrotask(() => {
    if (before.isConnected || !list.isConnected) return;
    opener.focus({ preventScroll: true });
    opener.click();
    itemsOf(list)
      .find((item) => item.textContent === chosen)
      ?.focus();
  });
}

/**
 * @param {string} label What it is a menu of. No other menu on the page should have the same.
 * @param {Line[]} lines "-" parts two groups.
 * @param {{ text?: string | Node, style?: string }} [button] Without `text` it shows three dots.
 */
export function menu(label, lines, { text, style = text ? "" : "dots" } = {}) {
  const drawn = lines
    .filter((line) => !!line)
    .flatMap((line, at, all) => {
      if (line === "-") return [];
      const parted = all[at - 1] === "-" && all.slice(0, at).some((each) => each !== "-");
      return parted ? [h("hr"), drawItem(line)] : [drawItem(line)];
    });
  if (!drawn.length) return null;
  const list = h("div", { popover: "auto", role: "menu", "aria-label": label }, drawn);
  const opener = h(
    "button",
    { type: "button", class: style, "aria-haspopup": "menu", "aria-label": label },
    text,
  );
  opener.popoverTargetElement = list;
  itemsOf(list)[0]?.toggleAttribute("autofocus", true);
  list.addEventListener("keydown", (event) => moveFocus(list, event));
  // It closes before the item runs, so that a dialog gives the focus back to the menu's button.
  list.addEventListener("click", () => list.hidePopover(), { capture: true });
  takeOver(opener, list);
  return h("span.menu", {}, opener, list);
}
