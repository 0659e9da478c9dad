// The page's one state. Each part keeps a slice of it, and any change draws every view before the next event.

/** @type {Record<string, object>} */
const state = {};
/** @type {Record<"watches" | "views", Set<() => void>>} */
const steps = { watches: new Set(), views: new Set() };
/** @type {Set<() => () => void>} */
const keepers = new Set();
const pass = { due: false, running: false };
const MOST_PASSES = 20;

/** For a change that no assignment shows, as to a Map or to the browser's storage. */
export function changed() {
  if (!pass.due) queueMicrotask(drawNow);
  pass.due = true;
}

/**
 * A part's share of the state. Assigning to one of its fields draws the page.
 * @template {object} T
 * @param {string} name
 * @param {T} initial
 * @returns {T}
 */
export function slice(name, initial) {
  state[name] = initial;
  return new Proxy(initial, {
    set(fields, field, value) {
      if (!Object.is(Reflect.get(fields, field), value)) changed();
      return Reflect.set(fields, field, value);
    },
  });
}

export const page = slice("page", {
  // Nothing is watched, loaded or drawn until this is set, or once `closed` has aborted.
  started: false,
  closed: new AbortController(),
  visible: document.visibilityState === "visible",
});
document.addEventListener("visibilitychange", () => (page.visible = document.visibilityState === "visible"));

/** @param {Set<() => void>} all One that fails does not stop the others. */
function run(all) {
  for (const step of all) {
    try {
      if (!page.closed.signal.aborted) step();
    } catch (error) {
      reportError(error);
    }
  }
}

/** Draw what has changed at once, for a caller that will focus or measure the result. */
export function drawNow() {
  if (pass.running || !pass.due) return;
  pass.due = false;
  if (!page.started || page.closed.signal.aborted) return;
  pass.running = true;
  const restorers = new Set([...keepers].map((keep) => keep()));
  let count = 0;
  do {
    pass.due = false;
    run(steps.watches);
    if (!pass.due) run(steps.views);
  } while (pass.due && ++count < MOST_PASSES);
  if (pass.due) reportError(new Error("A view or a watch keeps changing the state."));
  pass.running = pass.due = false;
  run(restorers);
}

/** @param {Set<() => void>} all @param {() => void} step */
function add(all, step) {
  all.add(step);
  changed();
  return () => void all.delete(step);
}

/**
 * Run `draw` after every change. It reads the state, and touches only the elements that differ from it.
 * @param {() => void} draw
 * @returns What ends it.
 */
export const view = (draw) => add(steps.views, draw);

/**
 * Run `react` at the start, and before the views whenever `read` gives other JSON. It may change the state.
 * @template T
 * @param {() => T} read
 * @param {(now: T) => unknown} react
 * @returns What ends it.
 */
export function watch(read, react) {
  /** @type {string | undefined} */
  let last;
  return add(steps.watches, () => {
    const now = read();
    const json = JSON.stringify({ now });
    if (json === last) return;
    last = json;
    react(now);
  });
}

/** @param {() => () => void} keep Called before each drawing. What it returns is called after. */
export const aroundDraw = (keep) => keepers.add(keep);
