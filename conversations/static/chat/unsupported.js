// Points out the numbers and names in an answer that no source contains.
import { el, icon } from "./dom.js";

const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

export function markUnsupported(root, phrases) {
  if (!phrases.length) return;
  const longestFirst = phrases.toSorted((a, b) => b.length - a.length).map(literally);
  // "12" is not to be found in "2012" or "12.5".
  const pattern = new RegExp(
    `(?<![\\p{L}\\p{N}]|\\d[.,])(${longestFirst.join("|")})(?![\\p{L}\\p{N}]|[.,]\\d)`,
    "u",
  );
  root.normalize();
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts.filter((node) => !node.parentElement.closest(".cite"))) {
    const parts = text.data.split(pattern);
    const mark = (part) => el("mark", { title: "No source contains this" }, part);
    text.replaceWith(...parts.map((part, i) => (i % 2 ? mark(part) : part)));
  }
}

export function unsupportedNotice(phrases) {
  if (!phrases.length) return null;
  const text = `Not found in any source: ${phrases.join(", ")}. Check before you rely on it.`;
  return el("p", { class: "notice warning with-icon" }, icon("alert"), text);
}
