// This tab's game as the server keeps it, the requests that change it, and its clock.

import { request } from "./api.js";
import { byId } from "./dom.js";
import { holdGame, TAB } from "./tabs.js";

const TELL_TIME_MS = 1000;

export function formatTime(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export class Game {
  /** The server's last word on the game. */
  state = null;
  #banked = 0; // the seconds that had been spent at #since
  #since = null; // null while the clock stands, as it does in a hidden tab
  #wanted = true;
  #telling = false;

  constructor() {
    document.addEventListener("visibilitychange", () => {
      if (this.state) this.runClock(this.#wanted);
      this.#tellTime();
    });
    setInterval(() => this.#telling || this.#tellTime(), TELL_TIME_MS);
    setInterval(() => this.#showTime(), TELL_TIME_MS / 4);
  }

  get #seconds() {
    return this.#banked + (this.#since === null ? 0 : (performance.now() - this.#since) / 1000);
  }

  /** Start a game or resume one, by a POST to `path`. It replaces this tab's, or the one named. */
  async open(path, { replaces = this.state?.id, ...body }) {
    await this.#tellTime();
    const state = await request(path, { ...body, replaces });
    holdGame(state.id);
    this.#take(state);
  }

  /** Play, rewind, restart, or undo a restart. */
  async change(what, body) {
    this.#take(await this.ask(what, body));
  }

  /** Fetch changes that this tab has missed. */
  async catchUp() {
    this.#take(await request(`games/${this.state.id}`));
  }

  ask(what, body = {}, options = {}) {
    const turn = { revision: this.state.revision, seconds: this.#seconds, tab: TAB };
    return request(`games/${this.state.id}/${what}`, { ...turn, ...body }, options);
  }

  /** Let the clock run, if the game is under way; or stop it. */
  runClock(wanted, seconds = this.#seconds) {
    const { moves, over } = this.state.position;
    const runs = wanted && (moves > 0 || seconds > 0) && !over && !document.hidden;
    [this.#wanted, this.#banked, this.#since] = [wanted, seconds, runs ? performance.now() : null];
    this.#showTime();
  }

  #showTime() {
    const text = formatTime(this.#seconds);
    if (byId("time").textContent !== text) byId("time").textContent = text;
  }

  /** This tab's time counts only for the attempt in which it was spent, and not after its win. */
  #take(state) {
    const runsOn = state.id === this.state?.id && state.clock === this.state.clock;
    const own = runsOn && !state.position.won ? this.#seconds : 0;
    this.state = state;
    this.runClock(true, Math.max(state.seconds, own));
  }

  async #tellTime() {
    const [state, seconds] = [this.state, this.#seconds];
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
