// The player's own game on the page: changes it one request at a time, and shows what comes back.

import { Refusal } from "./api.js";
import { byId, count, setEnabled } from "./dom.js";
import { formatTime, Game } from "./game.js";
import { hideEnding, say, showEnding, showHeading, showWayBack, warn } from "./panel.js";

const BEHIND = 409;
const WELCOME = "Tap a card to move it, or to learn what it waits for.";
const AS_LEFT = "Your game is as you left it.";
const WATCHING = "You are watching an agent play a copy. “My game” leads back to yours.";
const ONLY_THE_STOCK = "No card can move: deal the stock.";

/** Fires "moved-on" when marks and hints no longer fit the table, and "hint" to ask for one. */
export class Player extends EventTarget {
  game = new Game();
  #table;
  #queue = Promise.resolve();
  #away = false;
  #laidOut = 0; // how often the table has been laid out anew

  constructor(table) {
    super();
    this.#table = table;
  }

  get active() {
    return this.game.state !== null && !this.#away;
  }

  get position() {
    return this.game.state.position;
  }

  /** Start a game, by the settings where `deal` or `rules` is not given. Rejects if refused. */
  async start({ deal, rules, replaces } = {}) {
    await this.game.open("games", { deal, rules, replaces });
    this.#layOut(this.game.state.proved_winnable ? `This deal can be won. ${WELCOME}` : WELCOME);
  }

  /** Go on with a saved game. Rejects if refused. */
  async resume(id, replaces) {
    await this.game.open(`games/${id}/resume`, { replaces });
    this.#layOut(this.position.moves ? AS_LEFT : WELCOME, this.#waysBack().slice(1));
  }

  /** Go where a link or a deal's number leads, given the server's reading of it. */
  async follow({ deal, rules, game }, replaces) {
    if (!rules) throw new Refusal("That link names no deal.");
    if (!game) return this.start({ deal, rules, replaces });
    await this.resume(game, replaces);
    if (JSON.stringify(rules) === JSON.stringify(this.position.rules)) return;
    const anew = () => this.enqueue(() => this.start({ deal, rules }));
    say("Your game of this deal has other rules than the settings.", [["Use my settings", anew]]);
  }

  newGame() {
    this.enqueue(() => this.start());
  }

  restart() {
    this.enqueue(async () => {
      await this.game.change("restart");
      this.#layOut(`Deal ${this.position.deal} again, from the start.`);
    });
  }

  undo() {
    this.enqueue(() => {
      const { moves } = this.position;
      if (moves) return this.rewind(moves - 1);
      const [first, ...others] = this.#waysBack();
      const further = first ? ` “${first[0]}” goes further back.` : "";
      return this.say(`There is no move to undo.${further}`, others);
    });
  }

  /** Leave the table to an agent. Resolves once the moves in hand are made. */
  async stepAway() {
    await this.#queue;
    this.#away = true;
    this.#moveOn();
    this.game.runClock(false);
    showWayBack(null);
  }

  comeBack() {
    this.#away = false;
    this.game.runClock(true);
    this.#show(AS_LEFT);
  }

  /** Run `task` after those before it, so that quick taps each meet the position they follow. */
  enqueue(task) {
    const run = () => (this.#away ? say(WATCHING) : this.active && task());
    this.#queue = this.#queue.then(run).catch((error) => this.#recover(error));
  }

  /** The same for a task that means the cards now shown. It lapses if they are laid out anew. */
  enqueueMove(task) {
    const laidOut = this.#laidOut;
    this.enqueue(() => laidOut === this.#laidOut && task());
  }

  async play(action) {
    await this.game.change("play", { action });
    this.#show(this.position.last_move);
  }

  async rewind(moves) {
    const undone = count(this.position.moves - moves, "move");
    await this.game.change("rewind", { moves });
    this.#show(`Took back ${undone}.`);
  }

  /** Say `words`, and point to the stock if nothing else can move. */
  say(words = WELCOME, offers = []) {
    say(this.position.stock.only_move ? `${words} ${ONLY_THE_STOCK}` : words, offers);
  }

  async #recover(error) {
    if (!(error instanceof Refusal)) reportError(error);
    if (error.status === BEHIND) {
      return this.game.catchUp().then(
        () => this.#layOut(`${error.message} The table has caught up.`),
        (next) => this.#recover(next),
      );
    }
    this.#moveOn();
    this.#table.settle();
    return say(error.message);
  }

  #moveOn() {
    this.dispatchEvent(new Event("moved-on"));
  }

  /** Labels and what they do, for the latest jump first. The server keeps them, so they last. */
  #waysBack() {
    const { restarted, previous, came_back: cameBack, position } = this.game.state;
    const offer = (label, task) => [label, () => this.enqueueMove(task)];
    const ways = [
      restarted && offer("Undo restart", () => this.#undoRestart()),
      previous && offer("Previous game", () => this.resume(previous)),
    ].filter((way) => way && !position.won);
    return cameBack ? ways.reverse() : ways;
  }

  async #undoRestart() {
    await this.game.change("undo-restart");
    const more = this.game.state.restarted ? " “Undo restart” goes round your other tries." : "";
    this.#layOut(`Your game is as it was before the restart.${more}`);
  }

  #layOut(words, offers) {
    this.#away = false;
    this.#laidOut++;
    this.#show(words, { fresh: true, offers });
    history.replaceState(null, "", this.position.link);
  }

  #show(words, { fresh, offers } = {}) {
    const { position } = this;
    this.#moveOn();
    this.#table.show(position, { fresh });
    showHeading(position);
    showWayBack(this.#waysBack()[0]);
    warn(this.game.state.warning);
    setEnabled(byId("undo"), position.moves > 0);
    hideEnding();
    if (position.over) this.#announceEnd(words);
    else this.say(words, offers);
  }

  #announceEnd(words) {
    const { won, moves } = this.position;
    const title = won ? "You won!" : "No moves left";
    const text = won
      ? `${count(moves, "move")} in ${formatTime(this.game.state.seconds)}`
      : `You are stuck after ${count(moves, "move")}.`;
    const again = ["New game", () => this.newGame()];
    const back = [
      ["Undo", () => this.undo()],
      ["Where did I lose?", () => this.dispatchEvent(new Event("hint"))],
    ];
    say(`${words} ${won ? "You won!" : "You are stuck: no move is left."}`);
    showEnding({ won, title, text, offers: won ? [again] : [...back, again] });
  }
}
