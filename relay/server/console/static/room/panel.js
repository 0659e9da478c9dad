// Under the open thread's entries, its round or council. In any other thread's heading, the way to decide it.

import { action } from "../lib/dialogs.js";
import { byId, h, show, sync } from "../lib/dom.js";
import { councilParts } from "./council.js";
import { decide } from "./decisions.js";
import { council, kind, round } from "./panel-state.js";
import { place } from "./address.js";
import { roundParts } from "./round.js";
import { view } from "./state.js";

/**
 * A piece of the panel. It is drawn again only when what it `shows` changes.
 * @typedef {{ key: string, shows?: unknown, draw: (before?: Element) => HTMLElement }} Part
 */

/** @param {number} id @param {string} label */
const drawPanel = (id, label) =>
  // A round's news is at its end, and a council's at its top.
  h("section.round.stack", { "aria-label": label, "data-opens-here": label === "Council" && id });

view(() => {
  const id = place.threadId;
  const parts = council.value
    ? councilParts(council.value)
    : kind.value === "round" && round.value
      ? roundParts(round.value)
      : null;
  sync(byId("round"), id && parts ? [id] : [], String, (each) =>
    drawPanel(each, council.value ? "Council" : "Round"),
  );
  const panel = byId("round").firstElementChild;
  if (panel && parts)
    sync(
      panel,
      parts,
      (part) => part.key,
      (part, before) => part.draw(before),
    );
  show(byId("decide"), kind.value === "thread" && id, (thread) =>
    thread ? action("Decide", () => decide(thread), "quiet") : null,
  );
});
