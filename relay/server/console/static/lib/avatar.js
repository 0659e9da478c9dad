// A member's initial on a colour that follows from the name. A person's is round.

import { h } from "./dom.js";

const COLOURS = 8;

/** @param {string} name @param {boolean} [person] */
export function avatar(name, person = false) {
  const colour =
    [...name].reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 9973, 0) % COLOURS;
  const initial = name.match(/[\p{L}\p{N}]/u)?.[0] ?? "?";
  return h(`span.avatar.colour-${colour}`, {
    "aria-hidden": "true",
    "data-initial": initial,
    "data-person": person,
  });
}
