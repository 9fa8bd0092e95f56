import { api, conversationPath } from "./api.js";
import { byId, el, iconButton, showProblem } from "./dom.js";

const PAGE = 50;
const DAY_MS = 86_400_000;
const PERIODS = [
  [0, "Today"],
  [1, "Yesterday"],
  [7, "Past week"],
  [30, "Past month"],
  [Infinity, "Earlier"],
];

export const addressOf = (id) => location.pathname + (id ? `?${new URLSearchParams({ conversation: id })}` : "");

function period({ updated }) {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - new Date(updated)) / DAY_MS);
  return PERIODS.find(([limit]) => days <= limit)[1];
}

/** The list of the user's conversations. */
export class Sidebar {
  #conversations = [];
  #count = 0;
  #current = null;

  constructor({ open, deleted }) {
    this.deleted = deleted;
    byId("sidebar").addEventListener("click", (event) => {
      const link = event.target.closest("a");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      byId("sidebar").hidePopover();
      open(new URL(link.href).searchParams.get("conversation"));
    });
    byId("older").addEventListener("click", () => this.#load(this.#conversations.length));
  }

  set current(id) {
    this.#current = id;
    for (const link of byId("conversations").querySelectorAll("a")) {
      link.ariaCurrent = link.dataset.id === id ? "page" : null;
    }
  }

  set title(title) {
    byId("title").textContent = title || "New conversation";
    document.title = `${title || "Chat"} · Copilot-LD`;
  }

  refresh() {
    return this.#load(0);
  }

  async #load(offset) {
    try {
      const { items, count } = await api("GET", `conversations?limit=${PAGE}&offset=${offset}`);
      const kept = offset ? this.#conversations : [];
      this.#conversations = [...kept, ...items.filter(({ id }) => !kept.some((old) => old.id === id))];
      this.#count = count;
    } catch (problem) {
      // Without a status the connection is down, which the page says already.
      return problem.status && showProblem(problem);
    }
    if (!byId("conversations").querySelector("input")) this.#draw();
  }

  #draw() {
    const focused = document.activeElement.closest("#conversations li")?.firstChild.dataset.id;
    const groups = Map.groupBy(this.#conversations, period);
    byId("conversations").replaceChildren(
      ...[...groups].flatMap(([name, conversations]) => [
        el("h2", { class: "eyebrow" }, name),
        el("ul", { class: "plain-list" }, conversations.map((one) => this.#row(one))),
      ]),
    );
    byId("no-conversations").hidden = this.#count > 0;
    byId("older").hidden = this.#conversations.length >= this.#count;
    this.current = this.#current;
    const shown = this.#conversations.find(({ id }) => id === this.#current);
    if (shown) this.title = shown.title;
    if (focused) this.#focus(focused);
  }

  #focus(id) {
    byId("conversations").querySelector(`[data-id="${CSS.escape(id)}"]`)?.focus();
  }

  #row(conversation) {
    const { id, title } = conversation;
    const row = el(
      "li",
      {},
      el("a", { href: addressOf(id), title, "data-id": id }, title),
      iconButton("pencil", `Rename ${title}`, () => this.#rename(conversation, row)),
      iconButton("trash", `Delete ${title}`, () => this.#askToDelete(conversation)),
    );
    return row;
  }

  #rename(conversation, row) {
    const input = el("input", { value: conversation.title, "aria-label": "Title", maxlength: 200 });
    const finish = async (title, { byKeyboard }) => {
      input.onblur = input.onkeydown = null;
      row.replaceWith(this.#row(conversation));
      if (byKeyboard) this.#focus(conversation.id);
      if (!title || title === conversation.title) return;
      await api("PATCH", conversationPath(conversation.id), { title }).catch(showProblem);
      this.refresh();
    };
    input.onblur = () => finish(input.value.trim(), { byKeyboard: false });
    input.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      finish(event.key === "Enter" && input.value.trim(), { byKeyboard: true });
    };
    row.replaceChildren(input);
    input.focus();
    input.select();
  }

  #askToDelete({ id, title }) {
    const dialog = byId("delete-dialog");
    byId("delete-title").textContent = title;
    dialog.returnValue = "";
    dialog.onclose = async () => {
      if (dialog.returnValue !== "delete") return;
      try {
        await api("DELETE", conversationPath(id));
      } catch (problem) {
        return showProblem(problem);
      }
      this.deleted(id);
      this.refresh();
    };
    dialog.showModal();
  }
}
