// Keeps the screen in step with one conversation on the server.
import { Answer } from "./answer.js";
import { api, conversationPath } from "./api.js";
import { Composer } from "./composer.js";
import { Connection } from "./connection.js";
import { announce, showProblem } from "./dom.js";
import { addressOf, Sidebar } from "./sidebar.js";
import { closeSource } from "./source-panel.js";
import * as thread from "./thread.js";

const NOT_RECEIVED = "The connection dropped as your question was sent. It is back in the box.";
const LOOK_AGAIN_MS = 1000;

export class Chat {
  #id = null;
  #agent = null;
  // The turn in progress: {text, question, answer, started}.
  #turn = null;
  // The stored questions on screen, and whether what follows them may be out of date.
  #questions = 0;
  #stale = false;
  // Rises with each load, so that a slow one cannot overwrite a later one.
  #loads = 0;

  constructor() {
    this.connection = new Connection({
      onEvent: (event) => this.#handle(event),
      onOpen: () => this.#catchUp(),
    });
    this.composer = new Composer({
      ask: (text) => this.ask(text),
      stop: () => this.connection.send({ type: "stop" }),
    });
    this.sidebar = new Sidebar({
      open: (id) => this.#navigate(id),
      deleted: (id) => id === this.#id && this.#navigate(null),
    });
  }

  /** Shows a stored conversation, or with null a new one. */
  open(id) {
    if (this.connection.hasUnsentQuestion) this.composer.giveBack(this.#turn.text);
    this.#loads++;
    this.#id = this.sidebar.current = id;
    this.#agent = this.sidebar.title = null;
    this.#questions = 0;
    this.#stale = Boolean(id);
    this.#setTurn(null);
    showProblem(null);
    closeSource();
    thread.clear({ welcome: !id });
    thread.follow();
    if (!id) this.composer.resetAgent();
    this.composer.focus();
    this.connection.restart();
  }

  /** Says whether the question was taken. */
  ask(text) {
    if (this.#turn || this.#stale) return false;
    showProblem(null);
    this.#begin(text, thread.addQuestion(text));
    thread.follow();
    const agent = this.composer.agent === this.#agent ? undefined : this.composer.agent;
    this.connection.send({ type: "message", text, agent, conversation: this.#id ?? undefined });
    return true;
  }

  #navigate(id) {
    history.pushState(null, "", addressOf(id));
    this.open(id);
  }

  #setTurn(turn) {
    this.#turn = turn;
    this.composer.busy = Boolean(turn);
  }

  #newAnswer() {
    return new Answer((id, approved) => {
      this.connection.send({ type: "confirm", id, approved });
      this.composer.focus();
    });
  }

  #begin(text, question, started = false) {
    const answer = this.#newAnswer();
    thread.add(answer.element);
    this.#setTurn({ text, question, answer, started });
  }

  #handle(event) {
    if (event.type === "idle") return this.#lookAgainSoon();
    if (!this.#turn) return event.type === "error" && showProblem(event);
    if (event.depth) return this.#turn.answer.show(event);
    if (event.type === "start") this.#started(event);
    else if (event.type === "done") this.#finish({ ...event, text: event.answer, id: event.message_id });
    else if (event.type === "error") this.#failed(event);
    else this.#turn.answer.show(event);
    if (event.type === "handoff") this.#agent = this.composer.agent = event.to;
  }

  /** There was nothing to follow: the turn has just ended, or runs where we cannot listen. */
  #lookAgainSoon() {
    const turn = this.#turn;
    setTimeout(() => turn && turn === this.#turn && this.connection.restart(), LOOK_AGAIN_MS);
  }

  #started({ conversation, trace_id }) {
    if (this.#turn.started) {
      // A resumed turn is replayed from its beginning.
      const replayed = this.#newAnswer();
      this.#turn.answer.element.replaceWith(replayed.element);
      this.#turn.answer = replayed;
    } else {
      this.#questions++;
    }
    this.#turn.started = true;
    this.#turn.answer.traceId = trace_id;
    this.#id = this.sidebar.current = conversation;
    history.replaceState(null, "", addressOf(conversation));
    this.sidebar.refresh();
  }

  #failed({ message }) {
    const { answer, started } = this.#turn;
    if (started) this.#finish({ text: answer.text, trace_id: answer.traceId, error: message });
    else this.#takeBack(message);
  }

  #finish(message) {
    const { answer, question, text } = this.#turn;
    answer.finish(message, { retry: () => this.ask(text) });
    if (message.quoted) thread.showFrom(question);
    if (message.agent) this.#agent = this.composer.agent = message.agent;
    this.#setTurn(null);
    announce(message.error ?? answer.body.innerText);
  }

  #takeBack(reason) {
    const { text, question, answer } = this.#turn;
    question.remove();
    answer.element.remove();
    if (!this.#id) thread.clear({ welcome: true });
    this.#setTurn(null);
    this.composer.giveBack(text);
    showProblem(new Error(reason));
  }

  /** On each new socket: fetches what was missed, and gives the frames that follow the rest. */
  async #catchUp() {
    this.sidebar.refresh();
    if (this.connection.hasUnsentQuestion) return [];
    const load = ++this.#loads;
    const stored = this.#id && (await this.#fetch());
    if (load !== this.#loads || this.connection.hasUnsentQuestion) return [];
    const questions = stored ? stored.messages.filter(({ role }) => role === "user").length : 0;
    const arrived = questions > this.#questions;
    if (this.#turn && !this.#turn.started && !arrived) this.#takeBack(NOT_RECEIVED);
    if (!stored) return [];
    // Left alone when nothing happened, so that the reader keeps their place.
    if (this.#stale || this.#turn || arrived) this.#draw(stored);
    this.#questions = questions;
    this.#stale = false;
    return stored.answering ? [{ type: "resume", conversation: this.#id }] : [];
  }

  async #fetch() {
    const id = this.#id;
    try {
      const path = conversationPath(id);
      const [conversation, votes] = await Promise.all([api("GET", path), api("GET", `${path}/feedback`)]);
      return { ...conversation, votes };
    } catch (problem) {
      if (![404, 422].includes(problem.status) || id !== this.#id) throw problem;
      history.replaceState(null, "", addressOf(null));
      this.open(null);
      showProblem(new Error("That conversation does not exist, or has been deleted."));
      return null;
    }
  }

  #draw({ title, agent, answering, messages, votes }) {
    this.sidebar.title = title;
    this.#agent = this.composer.agent = agent;
    this.#setTurn(null);
    thread.clear({ welcome: false });
    const lastQuestion = messages.findLast(({ role }) => role === "user");
    const retry = () => this.ask(lastQuestion.text);
    for (const message of messages) {
      if (message.role === "user") {
        const question = thread.addQuestion(message.text);
        if (answering && message === lastQuestion) this.#begin(message.text, question, true);
      } else if (this.#turn) {
        this.#turn.answer.show({ type: "delta", text: message.text });
      } else {
        const feedback = votes.find(({ message_id }) => message_id === message.id);
        drawStored(message, { feedback, retry: message === messages.at(-1) && retry });
      }
    }
  }
}

function drawStored(message, options) {
  const answer = new Answer();
  for (const event of message.activity) answer.show(event);
  answer.finish(message, options);
  thread.add(answer.element);
}
