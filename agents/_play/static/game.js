// This tab's game as the server keeps it, and the requests that change it. It shows only the clock.

import { request } from "./api.js";
import { Clock } from "./clock.js";
import { holdGame, TAB } from "./tabs.js";

const TELL_TIME_MS = 1000;

export class Game {
  /** The server's last word on the game. */
  state = null;
  #clock = new Clock();
  #telling = false;

  constructor() {
    document.addEventListener("visibilitychange", () => document.hidden && this.#tellTime());
    setInterval(() => this.#telling || document.hidden || this.#tellTime(), TELL_TIME_MS);
  }

  /** Start a game or resume one, by a POST to `path`. It replaces this tab's, or the one named. */
  async open(path, { replaces = this.state?.id, ...body }) {
    await this.#tellTime();
    const state = await request(path, { ...body, replaces });
    holdGame(state.id);
    this.#take(state, state.seconds);
  }

  /** Play or rewind. The clock runs on. */
  async move(what, body) {
    const state = await this.ask(what, body);
    this.#take(state, state.position.won ? state.seconds : this.#clock.seconds);
  }

  /** Restart, or undo that. Each attempt has its own time. */
  async changeAttempt(what) {
    const state = await this.ask(what);
    this.#take(state, state.seconds);
  }

  /** Fetch changes that this tab has missed. */
  async catchUp() {
    const state = await request(`games/${this.state.id}`);
    const onward = state.position.moves > 0 && !state.position.won;
    this.#take(state, Math.max(state.seconds, onward ? this.#clock.seconds : 0));
  }

  ask(what, body = {}, options = {}) {
    const turn = { revision: this.state.revision, seconds: this.#clock.seconds, tab: TAB };
    return request(`games/${this.state.id}/${what}`, { ...turn, ...body }, options);
  }

  /** Let the clock run, if the game is under way; or stop it. */
  runClock(wanted, seconds = this.#clock.seconds) {
    const { moves, over } = this.state.position;
    this.#clock.set(seconds, wanted && (moves > 0 || seconds > 0) && !over);
  }

  #take(state, seconds) {
    this.state = state;
    this.runClock(true, seconds);
  }

  async #tellTime() {
    const [state, seconds] = [this.state, this.#clock.seconds];
    if (state === null || seconds <= state.seconds) return;
    this.#telling = true;
    try {
      await this.ask("clock", {}, { keepalive: true });
      state.seconds = seconds;
    } catch {
      // The next try, or the next move, tells it.
    }
    this.#telling = false;
  }
}
