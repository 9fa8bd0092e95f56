import { api } from "./api.js";
import { byId } from "./dom.js";

const FIRST_RETRY_MS = 300;
const LONGEST_RETRY_MS = 8000;

/** The chat's websocket. It reconnects by itself and holds back what is sent meanwhile. */
export class Connection {
  #socket;
  #ready = false;
  #outbox = [];
  #failures = 0;
  #timer;

  /** `onOpen` is awaited, and the frames it returns go ahead of those held back. */
  constructor({ onEvent, onOpen }) {
    this.onEvent = onEvent;
    this.onOpen = onOpen;
    addEventListener("online", () => this.#ready || this.#connect());
  }

  get hasUnsentQuestion() {
    return this.#outbox.some((frame) => frame.type === "message");
  }

  send(frame) {
    if (this.#ready) this.#socket.send(JSON.stringify(frame));
    else this.#outbox.push(frame);
  }

  /** Starts afresh. An answer in progress goes on without us, and can be resumed. */
  restart() {
    this.#outbox = [];
    this.#connect();
  }

  #connect() {
    clearTimeout(this.#timer);
    this.#socket?.close();
    this.#ready = false;
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/chat/`);
    const whileCurrent = (handle) => (event) => socket === this.#socket && handle(event);
    socket.onopen = whileCurrent(() => this.#opened(socket));
    socket.onmessage = whileCurrent(({ data }) => this.onEvent(JSON.parse(data)));
    socket.onclose = whileCurrent(() => this.#closed());
    this.#socket = socket;
  }

  async #opened(socket) {
    let first;
    try {
      first = await this.onOpen();
    } catch {
      return socket.close();
    }
    if (socket !== this.#socket || socket.readyState !== WebSocket.OPEN) return;
    this.#ready = true;
    this.#failures = 0;
    byId("offline").hidden = true;
    for (const frame of [...first, ...this.#outbox.splice(0)]) this.send(frame);
  }

  #closed() {
    this.#ready = false;
    byId("offline").hidden = false;
    // A browser does not say why a socket was refused; the API tells whether we are signed out.
    api("GET", "agents?limit=1").catch(() => {});
    const wait = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    this.#timer = setTimeout(() => this.#connect(), wait * (1 + Math.random() / 2));
  }
}
