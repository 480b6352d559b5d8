// Watching an agent play a copy of the deal. The copy is a list of actions that the server replays.

import { request } from "./api.js";
import { byId, count, setEnabled, shapeUrl } from "./dom.js";
import { hideEnding, say, showEnding, showHeading } from "./panel.js";

export class Watcher {
  active = false;
  #table;
  #player;
  #agent = null;
  #copy = null; // the deal, the rules and the actions on the table
  #choice = null; // what the agent will play next, once it has decided
  #failed = false; // the last request did, so the next step must ask again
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
    button.querySelector("span").textContent = this.#playing ? "Pause" : "Play";
    button.querySelector("use").setAttribute("href", shapeUrl(this.#playing ? "pause" : "play"));
    if (this.#playing) this.#step();
  }

  #byHand(act) {
    this.#setPlaying(false);
    act();
  }

  #step() {
    if (this.#choice) this.#goTo([...this.#copy.actions, this.#choice.action]);
    else if (this.#failed) this.#goTo(this.#copy.actions, { andStep: true });
  }

  #back() {
    if (this.#copy.actions.length) this.#goTo(this.#copy.actions.slice(0, -1));
  }

  /** Show the position after `actions` at once, then the agent's thoughts when they come. */
  async #goTo(actions, { andStep = false } = {}) {
    this.#pending.abort();
    const { signal } = (this.#pending = new AbortController());
    const copy = { ...this.#copy, actions };
    this.#choice = null;
    this.#failed = false;
    setEnabled(byId("watch-step"), false);
    try {
      const position = await request("watch/position", copy, { signal });
      this.#copy = copy;
      this.#showPosition(position);
      if (position.over) return this.#showEnd(position);
      say(`${this.#name} is thinking.`);
      const thoughts = await request("watch/choice", { ...copy, agent: this.#agent }, { signal });
      if (andStep && thoughts.move) return this.#goTo([...actions, thoughts.move.action]);
      return this.#showThoughts(thoughts);
    } catch (error) {
      return signal.aborted || this.#halt(error.message, { failed: true });
    }
  }

  get #name() {
    return this.#agent[0].toUpperCase() + this.#agent.slice(1);
  }

  #showPosition(position) {
    hideEnding();
    this.#table.show(position);
    showHeading({ ...position, rules_name: `Watching ${this.#agent} · ${position.rules_name}` });
    setEnabled(byId("watch-back"), position.moves > 0);
    setEnabled(byId("watch-play"), !position.over);
  }

  #showThoughts({ text, move, preferences }) {
    if (!move) return this.#halt(text);
    this.#choice = move;
    this.#table.mark({
      sources: [this.#table.source(move)],
      targets: move.column === null ? [] : [this.#table.end(move.column)],
      badges: preferences.map((each) => [this.#table.source(each), each.label]),
    });
    setEnabled(byId("watch-step"), true);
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

  /** Stop, since the agent has no move; or since a request failed, which may be tried again. */
  #halt(reason, { failed = false } = {}) {
    this.#setPlaying(false);
    this.#failed = failed;
    for (const id of ["watch-play", "watch-step"]) setEnabled(byId(id), failed);
    say(reason, this.#offers());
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
