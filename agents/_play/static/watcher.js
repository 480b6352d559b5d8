// Watching an agent play a copy of the deal. The copy is a list of actions that the server replays.

import { request } from "./api.js";
import { byId, count, setEnabled } from "./dom.js";
import { hideEnding, say, showEnding, showHeading } from "./panel.js";

const MOST_VISITS = 3; // An agent that samples its moves may well come back to a position once.

export class Watcher {
  active = false;
  #table;
  #player;
  #agent = null;
  #copy = null; // the deal, the rules and the actions on the table
  #met = []; // the position's text after each number of moves, since the agent took over
  #next = null; // the actions that a step leads to: with the agent's move, or those that failed
  #playing = false;
  #timer = null;
  #pending = new AbortController();

  constructor(table, player) {
    this.#table = table;
    this.#player = player;
    byId("watch-play").addEventListener("click", () => this.#setPlaying(!this.#playing));
    byId("watch-step").addEventListener("click", () => this.#byHand(() => this.#step()));
    byId("watch-back").addEventListener("click", () => this.#byHand(() => this.#back()));
    byId("watch-leave").addEventListener("click", () => this.leave());
  }

  async start(agent, fromHere) {
    await this.#player.stepAway();
    const { position, actions } = this.#player.game.state;
    this.#agent = agent;
    this.#met = [];
    this.#copy = { deal: position.deal, rules: position.rules, actions: fromHere ? actions : [] };
    this.#setActive(true);
    byId("watch-play").focus();
    this.#goTo(this.#copy.actions);
  }

  leave() {
    if (!this.active) return;
    this.dismiss();
    this.#player.comeBack();
    byId("watch").focus();
  }

  /** Stop watching, and leave the table as it is. */
  dismiss() {
    this.#pending.abort();
    this.#setActive(false);
  }

  #setActive(active) {
    this.active = active;
    this.#setPlaying(false);
    document.body.classList.toggle("watching", active);
    byId("tools").hidden = active;
    byId("watch-tools").hidden = !active;
  }

  #setPlaying(playing) {
    const button = byId("watch-play");
    this.#playing = playing && button.getAttribute("aria-disabled") !== "true";
    clearTimeout(this.#timer);
    const label = this.#playing ? "Pause" : "Play";
    button.querySelector("span").textContent = label;
    button.querySelector("use").setAttribute("href", `#shape-${label.toLowerCase()}`);
    if (this.#playing) this.#step();
  }

  #byHand(act) {
    this.#setPlaying(false);
    act();
  }

  #step() {
    if (this.#next) this.#goTo(this.#next);
  }

  #back() {
    if (this.#copy.actions.length) this.#goTo(this.#copy.actions.slice(0, -1));
  }

  /** Show the position after `actions` at once, then the agent's thoughts when they come. */
  async #goTo(actions) {
    this.#pending.abort();
    const { signal } = (this.#pending = new AbortController());
    const copy = { ...this.#copy, actions };
    this.#offerStep(null);
    try {
      const position = await request("watch/position", copy, { signal });
      this.#copy = copy;
      this.#showPosition(position);
      if (position.over) return this.#showEnd(position);
      say(`${this.#name} is thinking.`);
      const thoughts = await request("watch/choice", { ...copy, agent: this.#agent }, { signal });
      return this.#showThoughts(thoughts);
    } catch (error) {
      return signal.aborted || this.#halt(error.message, actions);
    }
  }

  get #name() {
    return this.#agent[0].toUpperCase() + this.#agent.slice(1);
  }

  #showPosition(position) {
    hideEnding();
    this.#met.length = position.moves;
    this.#met.push(position.text);
    this.#table.show(position);
    showHeading({ ...position, rules_name: `Watching ${this.#agent} · ${position.rules_name}` });
    setEnabled(byId("watch-back"), position.moves > 0);
    setEnabled(byId("watch-play"), !position.over);
  }

  #showThoughts({ text, move, preferences }) {
    if (!move) return this.#halt(text, null);
    const badges = preferences.map((each) => [this.#table.source(each), each.label]);
    this.#table.markMoves([move], badges);
    this.#offerStep([...this.#copy.actions, move.action]);
    const visits = this.#met.filter((each) => each === this.#met.at(-1)).length;
    const circles = `The position repeats: ${this.#name} is going round in circles.`;
    if (visits >= MOST_VISITS) return this.#halt(circles, this.#next);
    if (this.#playing)
      this.#timer = setTimeout(() => this.#step(), Number(byId("watch-pace").value));
    return say(text);
  }

  #offers() {
    return [
      ["My game", () => this.leave()],
      ["Another agent", () => byId("watch-dialog").showModal()],
    ];
  }

  /** Stop, and say why. Step and Play go on to `next`, unless that is null. */
  #halt(reason, next) {
    this.#setPlaying(false);
    this.#offerStep(next);
    setEnabled(byId("watch-play"), next !== null);
    say(reason, this.#offers());
  }

  #offerStep(next) {
    this.#next = next;
    setEnabled(byId("watch-step"), next !== null);
  }

  #showEnd({ won, moves }) {
    const [title, text] =
      this.#copy.actions === this.#player.game.state.actions // The agent has made no move.
        ? [`Your game is already ${won ? "won" : "stuck"}`, `${this.#name} has no move to make.`]
        : [`${this.#name} ${won ? "won" : "is stuck"}`, `After ${count(moves, "move")}.`];
    this.#setPlaying(false);
    showEnding({ won, title, text, offers: this.#offers() });
    say(`${title}. ${text}`);
  }
}
