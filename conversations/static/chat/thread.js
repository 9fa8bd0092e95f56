// The questions and answers on screen, and keeping the newest in view.
import { byId, el } from "./dom.js";

const scroller = byId("scroller");
const messages = byId("messages");
const NEAR_THE_END_PX = 48;
let following = true;
let lastTop = 0;

export function clear({ welcome }) {
  messages.replaceChildren();
  byId("welcome").hidden = !welcome;
}

export function addQuestion(text) {
  return add(el("div", { class: "question" }, el("span", { class: "sr-only" }, "You asked: "), text));
}

export function add(element) {
  byId("welcome").hidden = true;
  messages.append(element);
  return element;
}

export function follow() {
  following = true;
  keepUp();
}

function keepUp() {
  if (following && messages.firstChild) scroller.scrollTop = scroller.scrollHeight;
  byId("to-end").hidden = following;
}

scroller.addEventListener("scroll", () => {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX) following = true;
  // Only scrolling up lets go: the end also moves away by itself as the answer grows.
  else if (scrollTop < lastTop) following = false;
  lastTop = scrollTop;
  byId("to-end").hidden = following || !messages.firstChild;
});
// Opening a step's details makes the thread longer too, and must not scroll it away.
messages.addEventListener("click", (event) => {
  if (event.target.closest("summary")) following = false;
});
byId("to-end").addEventListener("click", follow);
const resizes = new ResizeObserver(() => following && keepUp());
resizes.observe(messages);
resizes.observe(scroller);
