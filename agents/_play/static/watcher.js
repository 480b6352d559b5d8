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
    const { position, actions } = this.#player.game;
    this.#agent = agent;
    this.#copy = { deal: position.deal, rules: position.rules, actions: [] };
    this.#setActive(true);
    byId("watch-play").focus();
    this.#goTo(fromHere ? actions : []);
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
    this.#playing = playing;
    clearTimeout(this.#timer);
    button.querySelector("span").textContent = playing ? "Pause" : "Play";
    button.querySelector("use").setAttribute("href", shapeUrl(playing ? "pause" : "play"));
    if (playing) this.#step();
  }

  #byHand(act) {
    this.#setPlaying(false);
    act();
  }

  #step() {
    if (this.#choice) this.#goTo([...this.#copy.actions, this.#choice.action]);
  }

  #back() {
    if (this.#copy.actions.length) this.#goTo(this.#copy.actions.slice(0, -1));
  }

  /** Show the position after `actions` at once, then the agent's thoughts when they come. */
  async #goTo(actions) {
    this.#pending.abort();
    const { signal } = (this.#pending = new AbortController());
    const copy = { ...this.#copy, actions };
    this.#choice = null;
    setEnabled(byId("watch-step"), false);
    try {
      const position = await request("watch/position", copy, { signal });
      this.#copy = copy;
      this.#showPosition(position);
      if (position.over) return this.#showEnd(position);
      say(`${this.#name} is thinking.`);
      return this.#showThoughts(
        await request("watch/choice", { ...copy, agent: this.#agent }, { signal }),
      );
    } catch (error) {
      return signal.aborted || this.#halt(error.message);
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
    this.#table.markMove(
      move,
      preferences.map((each) => [this.#table.source(each), each.label]),
    );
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

  #halt(reason) {
    this.#setPlaying(false);
    setEnabled(byId("watch-play"), false);
    say(reason, this.#offers());
  }

  #showEnd({ won, moves }) {
    const title = `${this.#name} ${won ? "won" : "is stuck"}`;
    const text = `After ${count(moves, "move")}.`;
    this.#setPlaying(false);
    showEnding({ won, title, text, offers: this.#offers() });
    say(`${title}. ${text}`);
  }
}
