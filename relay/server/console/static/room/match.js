// Finding, in a message as it is drawn, what the search box holds.

import { byId, control, h } from "../lib/dom.js";

// The relay matches stems, so "libraries" has found "library".
const MOST_ENDING = 4;
const LEAST_STEM = 3;

// One character for each, so that a place in the result is a place in the text.
const fold = (/** @type {string} */ words) =>
  words.replace(/[^\0-@[-~]/g, (each) => each.toLowerCase().normalize("NFD")[0]);

/** What to look for, the surest first. @param {string} typed */
function* patterns(typed) {
  const wanted = fold(typed).replace(/(^|\s)(-("[^"]*"|\p{L}\S+)|or(?=\s))/gu, " ");
  const words = wanted.match(/[\p{L}\p{N}]+/gu);
  if (!words) return;
  const start = "(?<![\\p{L}\\p{N}])";
  yield start + words.join("[^\\p{L}\\p{N}]*");
  words.sort((a, b) => b.length - a.length);
  for (const before of [start, ""])
    for (const word of words)
      for (let cut = 0; cut <= MOST_ENDING && (!cut || word.length - cut >= LEAST_STEM); cut++)
        yield before + word.slice(0, word.length - cut);
}

/** @param {Element} body */
export function markMatch(body) {
  for (const old of byId("entries").querySelectorAll("mark")) old.replaceWith(...old.childNodes);
  body.normalize();
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  const texts = new Map();
  while (walker.nextNode()) texts.set(walker.currentNode, fold(walker.currentNode.nodeValue ?? ""));
  for (const pattern of patterns(control(byId("search"), "q").value)) {
    const wholeWord = new RegExp(`${pattern}[\\p{L}\\p{N}]*`, "u");
    for (const [node, folded] of texts) {
      const found = wholeWord.exec(folded);
      if (!found) continue;
      const range = new Range();
      range.setStart(node, found.index);
      range.setEnd(node, found.index + found[0].length);
      return range.surroundContents(h("mark"));
    }
  }
}
