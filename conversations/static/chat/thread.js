// The questions and answers on screen, and keeping the newest in view.
import { byId, el } from "./dom.js";

const scroller = byId("scroller");
const messages = byId("messages");
const NEAR_THE_END_PX = 48;
const MARGIN_PX = 16;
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

/** For an answer that came all at once: its reader wants the beginning, not the end. */
export function showFrom(element) {
  const top = element.offsetTop - MARGIN_PX;
  if (!following || scroller.scrollHeight - top <= scroller.clientHeight) return;
  following = false;
  scroller.scrollTop = top;
  lastTop = scroller.scrollTop;
  keepUp();
}

const isNearTheEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END_PX;

function keepUp() {
  if (following && messages.firstChild) scroller.scrollTop = scroller.scrollHeight;
  offerTheEnd();
}

function offerTheEnd() {
  byId("to-end").hidden = following || !messages.firstChild || isNearTheEnd();
}

scroller.addEventListener("scroll", () => {
  const moved = scroller.scrollTop - lastTop;
  lastTop = scroller.scrollTop;
  if (moved && isNearTheEnd()) following = true;
  // Only scrolling up lets go: the end also moves away by itself as the answer grows.
  else if (moved < 0) following = false;
  offerTheEnd();
});
// Opening a step's details or a source makes the thread longer too, and must not scroll it away.
messages.addEventListener("click", (event) => {
  if (event.target.closest("summary, .cite, .sources")) following = false;
});
byId("to-end").addEventListener("click", follow);
const resizes = new ResizeObserver(keepUp);
resizes.observe(messages);
resizes.observe(scroller);
