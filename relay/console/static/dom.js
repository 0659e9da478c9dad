// Building and updating elements. A string is always text, never markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// h("a.button", { href, onclick }, "text", child, condition && child)
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

// Someone's own text, which must not reorder what stands around it.
export const text = (value) => h("bdi", {}, value);

export const badge = (label, tone) => h(tone ? `span.badge.${tone}` : "span.badge", {}, label);

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export function time(milliseconds) {
  const date = new Date(milliseconds);
  const today = date.toDateString() === new Date().toDateString();
  const shown = date.toLocaleString(undefined, today ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, shown);
}

const FOCUSABLE = "a, button, input, summary";
const drawn = new WeakMap();

// Make a list show these items. Only those that changed are drawn again, so focus and selection stay.
export function sync(list, items, keyOf, draw) {
  const old = new Map([...list.children].filter((node) => drawn.has(node)).map((node) => [drawn.get(node).key, node]));
  const focused = document.activeElement;
  let refocus = list.contains(focused) ? focused : null;
  const nodes = items.map((item) => {
    const state = { key: keyOf(item), json: JSON.stringify(item) };
    const before = old.get(state.key);
    if (before && drawn.get(before).json === state.json) return before;
    const node = draw(item);
    drawn.set(node, state);
    if (before?.contains(focused)) {
      refocus = node.querySelectorAll(FOCUSABLE)[[...before.querySelectorAll(FOCUSABLE)].indexOf(focused)];
    }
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

// A button that loads more, pressed also by scrolling to it.
export function onReach(button, load) {
  button.addEventListener("click", load);
  new IntersectionObserver((seen) => seen.at(-1).isIntersecting && load()).observe(button);
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
