import { byId, el } from "./dom.js";

const form = byId("composer");
const input = byId("question");
const picker = byId("agent");
const DRAFT = `draft:${form.dataset.user}`;
const hasKeyboard = matchMedia("(pointer: fine)");

function describeAgent() {
  byId("agent-description").textContent = picker.selectedOptions[0].title;
}

/** The box for the next question, with its agent picker and its Send or Stop button. */
export class Composer {
  /** `ask(text)` says whether it took the question. */
  constructor({ ask, stop }) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (input.value.trim() && ask(input.value.trim())) this.text = "";
    });
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    });
    input.addEventListener("input", () => this.#changed());
    picker.addEventListener("change", describeAgent);
    byId("stop").addEventListener("click", stop);
    this.text = input.value || (sessionStorage.getItem(DRAFT) ?? "");
  }

  set text(text) {
    input.value = text;
    this.#changed();
  }

  /** Gives back a question that was not taken, ahead of anything typed since. */
  giveBack(text) {
    this.text = `${text}\n\n${input.value}`.trim();
  }

  get agent() {
    return picker.value;
  }

  set agent(name) {
    if (![...picker.options].some((option) => option.value === name)) {
      picker.append(el("option", { value: name }, name));
    }
    picker.value = name;
    describeAgent();
  }

  resetAgent() {
    this.agent = picker.querySelector("[selected]").value;
  }

  set busy(busy) {
    const buttonHadFocus = document.activeElement.matches("#send, #stop");
    byId("send").hidden = busy;
    byId("stop").hidden = !busy;
    if (buttonHadFocus) this.focus();
  }

  /** Not on a phone, where the keyboard would cover the answer. */
  focus() {
    if (hasKeyboard.matches) input.focus();
  }

  #changed() {
    sessionStorage.setItem(DRAFT, input.value);
    byId("send").disabled = !input.value.trim();
    input.style.height = "auto";
    input.style.height = `${input.scrollHeight}px`;
  }
}
