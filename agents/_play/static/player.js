// The player's own game: turns taps and keys into requests, and shows what comes back.

import { Refusal, request } from "./api.js";
import { shortName } from "./cards.js";
import { Clock, formatTime } from "./clock.js";
import { byId, count, setEnabled } from "./dom.js";
import { shake } from "./motion.js";
import { hideEnding, offer, say, showEnding, showHeading, warn } from "./panel.js";
import { claimGame } from "./tabs.js";

const CHANGED_ELSEWHERE = 409;
const WELCOME = "Tap a card to move it, or to learn what it waits for.";

export class Player {
  /** The server's last word on this game. */
  game = null;
  #table;
  #clock = new Clock();
  #queue = Promise.resolve();
  #away = false;
  #choosing = null; // the card that waits for the player to pick its gap
  #hinted = null; // the move that the hint on the table shows
  #hinting = null; // aborts the hint that is being worked out

  constructor(table) {
    this.#table = table;
    document.addEventListener("visibilitychange", () => document.hidden && this.#saveClock());
  }

  get active() {
    return this.game !== null && !this.#away;
  }

  /** Show a game that this tab has claimed. */
  open(game, words) {
    this.#clock.set(game.seconds, false);
    this.#away = false;
    this.#show(
      game,
      words ?? (game.position.moves ? "Your game is as you left it." : WELCOME),
      true,
    );
    history.replaceState(null, "", game.position.link);
  }

  /** Start a game, by the settings unless `wish` names a deal or rules. Rejects if refused. */
  async start(wish = {}, words = null) {
    const left = this.game;
    const game = await request("games", { ...wish, replaces: left?.id });
    await claimGame(game.id);
    const promise = game.proved_winnable ? "This deal can be won." : "";
    this.open(game, `${words ?? promise} ${WELCOME}`.trim());
    if (left?.position.moves && !left.position.over)
      offer([["Previous game", () => this.#reopen(left.id)]]);
  }

  newGame() {
    this.#enqueue(() => this.start());
  }

  /** Leave the table to an agent. Resolves once the moves in hand are made. */
  async stepAway() {
    await this.#queue;
    this.#away = true;
    this.#forgetMarks();
    this.#clock.set(this.#clock.seconds, false);
  }

  comeBack() {
    this.#away = false;
    this.#show(this.game, "Your game is as you left it.");
  }

  tap(card) {
    this.#enqueue(() => {
      const entry = this.#table.cards.get(card);
      if (!entry) return null;
      if (this.#hinted?.card === card) return this.#play(this.#hinted.action);
      if (entry.tap !== null) return this.#play(entry.tap);
      return entry.moves.length ? this.#offerGaps(entry) : this.#explain(entry);
    });
  }

  tapGap(column) {
    if (this.#choosing !== null) this.drop(this.#choosing, [column]);
    else if (this.active)
      say(`Column ${column + 1} is empty. Tap or drag the card that should go there.`);
  }

  /** Move the card that waits for a gap, or else `card`, to `column`. */
  sendTo(card, column) {
    const chosen = this.#choosing ?? card;
    if (chosen !== null) this.drop(chosen, [column]);
  }

  /** Move `card` to the first of `columns` that takes it; if none does, put it back and say why. */
  drop(card, columns) {
    this.#enqueue(() => {
      const entry = this.#table.cards.get(card);
      const moves = entry?.moves ?? [];
      const move = columns.map((to) => moves.find(({ column }) => column === to)).find(Boolean);
      if (move) return this.#play(move.action);
      this.#table.settle();
      if (!entry) return null;
      if (!moves.length) return this.#explain(entry);
      const places = moves.map(({ column }) => column + 1).join(" or ");
      this.#table.mark({ targets: moves.map(({ column }) => this.#table.end(column)) });
      return say(`The ${shortName(card)} can go only to column ${places}.`);
    });
  }

  dealStock() {
    this.#enqueue(() => {
      const { action, why } = this.game.position.stock;
      return action === null ? say(why) : this.#play(action);
    });
  }

  undo() {
    this.#enqueue(() => {
      const { moves } = this.game.position;
      return moves ? this.#rewind(moves - 1) : say("There is no move to undo.");
    });
  }

  restart() {
    this.#enqueue(async () => {
      const [{ actions }, seconds] = [this.game, this.#clock.seconds];
      const game = await this.#post("restart");
      this.open(game, `Deal ${game.position.deal} again, from the start.`);
      if (actions.length) offer([["Undo restart", () => this.#playAgain(actions, seconds)]]);
    });
  }

  /** Clear the table of marks, and of the notice that covers a stuck game. */
  cancel() {
    if (!this.active || this.game.position.won) return;
    if ((this.#choosing ?? this.#hinted ?? this.#hinting) !== null) say(WELCOME);
    this.#forgetMarks();
    hideEnding();
  }

  /** Ask the solver. The reply is awaited outside the queue, so play goes on meanwhile. */
  hint({ focus = false } = {}) {
    this.#enqueue(() => {
      if (this.#hinting) return;
      this.#forgetMarks();
      const { signal } = (this.#hinting = new AbortController());
      say("The solver is looking, at the hidden cards too. You can play on.");
      const finish = (show) => (result) => {
        if (signal.aborted) return;
        this.#hinting = null;
        show(result);
      };
      request(`games/${this.game.id}/hint`, { revision: this.game.revision }, { signal }).then(
        finish((hint) => this.#showHint(hint, focus)),
        finish((error) => this.#enqueue(() => Promise.reject(error))),
      );
    });
  }

  /** Run `task` after those before it, so that quick taps each meet the position they follow. */
  #enqueue(task) {
    const run = () => this.active && task();
    this.#queue = this.#queue.then(run).catch((error) => this.#recover(error));
  }

  async #recover(error) {
    if (!(error instanceof Refusal)) reportError(error);
    const stale = error.status === CHANGED_ELSEWHERE;
    const latest = stale && (await request(`games/${this.game.id}`).catch(() => null));
    if (latest) return this.open(latest, error.message);
    this.#forgetMarks();
    this.#table.settle();
    return say(error.message);
  }

  #post(what, body = {}, options = {}) {
    const turn = { revision: this.game.revision, seconds: this.#clock.seconds };
    return request(`games/${this.game.id}/${what}`, { ...turn, ...body }, options);
  }

  #saveClock() {
    if (this.game === null || this.#clock.seconds === this.game.seconds) return;
    this.#post("clock", {}, { keepalive: true }).catch(() => null); // The next move saves it too.
  }

  async #play(action) {
    const game = await this.#post("play", { action });
    this.#show(game, game.position.last_move);
  }

  #reopen(id) {
    this.#enqueue(async () => {
      const game = await request(`games/${id}`);
      if (await claimGame(id)) this.open(game);
      else say("That game is open in another tab.");
    });
  }

  #playAgain(actions, seconds) {
    this.#enqueue(async () => {
      if (this.game.position.moves) return;
      for (const action of actions) this.game = await this.#post("play", { action, seconds });
      this.open(this.game);
    });
  }

  async #rewind(moves) {
    const undone = count(this.game.position.moves - moves, "move");
    this.#show(await this.#post("rewind", { moves }), `Took back ${undone}.`);
  }

  #show(game, words, fresh = false) {
    const { position } = (this.game = game);
    this.#forgetMarks();
    this.#table.show(position, { fresh });
    const seconds = position.won ? game.seconds : this.#clock.seconds;
    this.#clock.set(seconds, (position.moves > 0 || seconds > 0) && !position.over);
    showHeading(position);
    warn(game.warning);
    setEnabled(byId("undo"), position.moves > 0);
    hideEnding();
    if (position.over) this.#announceEnd(words);
    else say(words);
  }

  #announceEnd(words) {
    const { won, moves } = this.game.position;
    const title = won ? "You won!" : "No moves left";
    const text = won
      ? `${count(moves, "move")} in ${formatTime(this.game.seconds)}`
      : `You are stuck after ${count(moves, "move")}.`;
    const again = ["New game", () => this.newGame()];
    const back = [
      ["Undo", () => this.undo()],
      ["Where did I lose?", () => this.hint()],
    ];
    showEnding({ won, title, text, offers: won ? [again] : [...back, again] });
    say(`${words} ${won ? "You won!" : "You are stuck: no move is left."}`);
  }

  #forgetMarks() {
    this.#hinting?.abort();
    this.#choosing = this.#hinted = this.#hinting = null;
    this.#table.mark({});
  }

  #explain({ card, why, waits_for: wanted }) {
    this.#forgetMarks();
    hideEnding();
    this.#table.mark({ targets: wanted === null ? [] : [this.#table.face(wanted)] });
    shake(this.#table.face(card));
    say(why);
  }

  #offerGaps({ card, moves }) {
    this.#forgetMarks();
    this.#choosing = card;
    const targets = moves.map(({ column }) => this.#table.end(column));
    this.#table.mark({ sources: [this.#table.face(card)], targets });
    const offers = moves.map(({ column }) => [String(column + 1), () => this.drop(card, [column])]);
    say(`Which column for the ${shortName(card)}? The stock will land on 1, 2 and 3.`, offers);
  }

  #showHint({ text, move, back_to: backTo, winnable }, focus) {
    const only = (label, task) => [[label, () => this.#enqueue(task)]];
    if (!this.game.position.won) hideEnding();
    if (move) {
      this.#hinted = move;
      this.#table.markMove(move);
      if (focus) this.#table.source(move).focus();
      say(
        text,
        only("Play it", () => this.#hinted && this.#play(move.action)),
      );
    } else if (backTo !== null) {
      say(
        text,
        only("Go back", () => this.#rewind(backTo)),
      );
    } else {
      say(text, winnable === false ? only("New game", () => this.start()) : []);
    }
    if (focus && !move) byId("offers").firstChild?.focus();
  }
}
