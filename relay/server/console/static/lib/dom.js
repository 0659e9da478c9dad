// Building and updating elements. A string is always text, never markup.

/**
 * The templates' elements that are more than an HTMLElement.
 * @typedef {Record<"composer" | "search" | "sign-in" | "here", HTMLFormElement>
 *   & { ping: HTMLFieldSetElement, "ping-picker": HTMLDetailsElement }
 *   & { tenant: HTMLSelectElement, filter: HTMLInputElement, find: HTMLInputElement, "file-picker": HTMLInputElement }} Known
 */

/**
 * What an element may hold. Anything false or empty is left out.
 * @typedef {Node | string | number | false | null | undefined | Children} Child
 * @typedef {Child[]} Children
 */

/**
 * @typedef {{ [Name in keyof HTMLElementEventMap as `on${Name}`]?: (event: HTMLElementEventMap[Name]) => void }
 *   & Record<string, unknown>} Attributes
 */

/** @type {<Id extends string>(id: Id) => Id extends keyof Known ? Known[Id] : HTMLElement} */
export const byId = (id) => /** @type {never} */ (document.getElementById(id));

/** @param {HTMLFormElement} form @param {string} name */
export const control = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** The field that was changed. @param {Event} event */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.target);

/** @type {(child: Child) => (Node | string)[]} */
function present(child) {
  if (Array.isArray(child)) return child.flatMap(present);
  return typeof child === "number" ? [String(child)] : child ? [child] : [];
}

/**
 * h("a.button", { href, onclick }, "text", child, condition && child)
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/** @param {Element} element @param {Child[]} children */
export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** Someone's own text, which must not reorder what stands around it. @param {Child} value */
export const text = (value) => h("bdi", {}, value);

/** @param {Child} label @param {string | false} [tone] */
export const badge = (label, tone) => h(tone ? `span.badge.${tone}` : "span.badge", {}, label);

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** @param {number} count */
export function bytes(count) {
  if (count === 1) return "1 byte";
  const step = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  const amount = (count / 1000 ** step).toLocaleString("en", { maximumFractionDigits: 1 });
  return `${amount} ${["bytes", "kB", "MB", "GB", "TB"][step]}`;
}

/** @param {number} milliseconds */
export function time(milliseconds) {
  const date = new Date(milliseconds);
  const today = date.toDateString() === new Date().toDateString();
  const shown = date.toLocaleString(
    undefined,
    today ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" },
  );
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, shown);
}

const FOCUSABLE = "a, button, input, summary";
/** @type {WeakMap<Element, { key: unknown, json: string }>} */
const drawn = new WeakMap();

/**
 * Make a list show these items. Only those that changed are drawn again, so focus and selection stay.
 * @template Item
 * @param {Element} list
 * @param {readonly Item[]} items
 * @param {(item: Item) => unknown} keyOf
 * @param {(item: Item, before?: Element) => Element} draw May take parts from the item's former element.
 */
export function sync(list, items, keyOf, draw) {
  const old = new Map(
    [...list.children].filter((node) => drawn.has(node)).map((node) => [drawn.get(node)?.key, node]),
  );
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  let refocus = list.contains(focused) ? focused : null;
  const nodes = items.map((item) => {
    const state = { key: keyOf(item), json: JSON.stringify(item) };
    const before = old.get(state.key);
    if (before && drawn.get(before)?.json === state.json) return before;
    const place = before ? [...before.querySelectorAll(FOCUSABLE)].indexOf(focused) : -1;
    const node = draw(item, before);
    drawn.set(node, state);
    if (place >= 0) refocus = /** @type {HTMLElement} */ (node.querySelectorAll(FOCUSABLE)[place]);
    return node;
  });
  const kept = new Set(nodes);
  for (const node of old.values()) if (!kept.has(node)) node.remove();
  let next = [...list.children].find((node) => drawn.has(node)) ?? null;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else list.insertBefore(node, next);
  }
  if (refocus !== document.activeElement) refocus?.focus({ preventScroll: true });
}

/**
 * A button that loads more, pressed also by scrolling to it.
 * @param {Element} button @param {() => unknown} load
 */
export function onReach(button, load) {
  button.addEventListener("click", load);
  new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && load()).observe(button);
}

/** @param {string} name @param {Blob} blob */
export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fill an element from `data`, but only when that has changed, so that selection stays. So do focus and scroll.
 * @template T
 * @param {Element} element
 * @param {T} data
 * @param {(data: T) => Parameters<typeof fill>[1]} draw
 */
export function show(element, data, draw) {
  const json = JSON.stringify({ data });
  if (shown.get(element) === json) return;
  shown.set(element, json);
  const { scrollTop } = element;
  const place = [...element.querySelectorAll(FOCUSABLE)].findIndex((each) => each === document.activeElement);
  fill(element, draw(data));
  element.scrollTop = scrollTop;
  const again = element.querySelectorAll(FOCUSABLE)[place];
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}
