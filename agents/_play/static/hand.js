// What the player means by a tap, a drop or a key, given the marks on the table; and hints.

import { shortName } from "./cards.js";
import { byId } from "./dom.js";
import { shake } from "./motion.js";
import { focusOffer, freeFocus, hideEnding, say } from "./panel.js";
import { cardOf } from "./table.js";

export const SPREAD = "While a column is spread out, tap the card that should move.";

export class Hand {
  #table;
  #player;
  #marked = []; // the moves whose places are marked, all of one card
  #hinting = null; // aborts the hint that is being worked out

  constructor(table, player) {
    this.#table = table;
    this.#player = player;
    player.addEventListener("moved-on", () => this.#forgetMarks());
    player.addEventListener("hint", () => this.hint({ focus: true }));
    table.root.addEventListener("drawn", () => {
      const closed = table.spreadColumn === null;
      if (closed && byId("message").textContent.startsWith(SPREAD)) player.say();
    });
  }

  get active() {
    return this.#player.active;
  }

  /** The marked move that a tap on `element` plays: at its place or, if it is alone, its card. */
  markedAt(element) {
    const [first, ...others] = this.#marked;
    if (first && !others.length && this.#table.source(first) === element) return first;
    return this.#marked.find((move) => this.#table.target(move) === element);
  }

  tap(card) {
    this.#player.enqueueMove(() => {
      const entry = this.#table.cards.get(card);
      if (!entry) return null;
      const action = this.markedAt(this.#table.face(card))?.action ?? entry.tap;
      if (action !== null) return this.#player.play(action);
      return entry.moves.length ? this.#offerGaps(entry) : this.#explain(entry);
    });
  }

  tapGap(column) {
    this.#player.enqueueMove(() => {
      const move = this.markedAt(this.#table.end(column));
      if (move) return this.#player.play(move.action);
      return this.#tell(`Column ${column + 1} is empty. Tap the card that should go there.`);
    });
  }

  /** Say why a gesture played no move; without `words`, say how to play one. */
  tell(words) {
    this.#player.enqueueMove(() => this.#tell(words));
  }

  toggleSpread(column) {
    const { spreadColumn, position } = this.#table;
    const opens = column !== spreadColumn && position.columns[column].cards.length > 0;
    this.#table.spread(opens ? column : null);
    if (opens && this.active && !this.#marked.length) say(SPREAD);
  }

  /** Move the card that has the focus to `column`; if none has, the one whose places are marked. */
  sendTo(focused, column) {
    const card = focused ?? this.#marked[0]?.card;
    if (this.#table.cards.has(card)) this.drop(card, [column]);
    else this.tell("Choose a card with the arrow keys first.");
  }

  /** Show where a card that is being dragged can go. */
  pickUp(card) {
    this.cancel();
    const { moves } = this.#table.cards.get(card);
    this.#table.mark({ targets: moves.map((move) => this.#table.target(move)) });
  }

  /** Move `card` to the first of `columns` that takes it; or put it back and say why. */
  drop(card, columns) {
    this.#player.enqueueMove(() => {
      const entry = this.#table.cards.get(card);
      if (!entry) return this.#table.settle();
      const [move] = columns.flatMap((to) => entry.moves.filter((each) => each.column === to));
      if (move) return this.#player.play(move.action);
      this.#table.settle();
      const [name, [column]] = [shortName(card), columns];
      if (column === undefined) return this.#tell(`The ${name} went back: drop it on a column.`);
      if (column === entry.column) return this.#tell(`The ${name} stays in its own column.`);
      const onGap = this.#player.position.columns[column].cards.length === 0;
      const why = onGap ? entry.why_no_gap : entry.why;
      if (!entry.moves.length) return this.#explain({ ...entry, why });
      const places = entry.moves.map((each) => each.column + 1).join(" or ");
      this.#markMoves(entry.moves);
      return say(`${why ?? ""} The ${name} can go only to column ${places}.`);
    });
  }

  dealStock() {
    this.#player.enqueueMove(() => {
      const { action, why } = this.#player.position.stock;
      return action === null ? this.#tell(why) : this.#player.play(action);
    });
  }

  /** Clear the table of marks, and of the notice that covers a stuck game. */
  cancel() {
    if (!this.active || this.#player.position.won) return;
    if (this.#marked.length || this.#hinting) this.#player.say();
    if (this.#hinting) freeFocus(byId("hint"));
    this.#forgetMarks();
    hideEnding();
  }

  /** Ask the solver. The reply is awaited outside the queue, so play goes on meanwhile. */
  hint({ focus = false } = {}) {
    if (focus) byId("hint").focus(); // Until the hint comes, Enter must not play another card.
    this.#player.enqueue(() => {
      if (this.#hinting) return;
      this.#forgetMarks();
      const { signal } = (this.#hinting = new AbortController());
      say("The solver is looking, at the hidden cards too. You can play on.");
      const finish = (show) => (result) => {
        if (signal.aborted) return;
        this.#hinting = null;
        show(result);
      };
      this.#player.game.ask("hint", {}, { signal }).then(
        finish((hint) => this.#showHint(hint, focus)),
        finish((error) => this.#player.enqueue(() => Promise.reject(error))),
      );
    });
  }

  #forgetMarks() {
    this.#hinting?.abort(); // This hangs up, and the server stops the solver.
    this.#hinting = null;
    this.#marked = [];
    this.#table.mark({});
  }

  #markMoves(moves) {
    this.#forgetMarks();
    this.#table.spread(null);
    this.#marked = moves;
    this.#table.markMoves(moves);
  }

  #tell(words) {
    if (this.#player.position.won) return;
    this.#forgetMarks();
    hideEnding();
    this.#player.say(words);
  }

  #explain({ card, why, waits_for: wanted }) {
    this.#tell(why);
    this.#table.mark({ targets: wanted === null ? [] : [this.#table.face(wanted)] });
    shake(this.#table.face(card));
  }

  #offerGaps({ card, moves }) {
    this.#markMoves(moves);
    this.#table.face(card).focus({ preventScroll: true }); // Safari leaves it on another card.
    const offers = moves.map(({ column }) => [String(column + 1), () => this.drop(card, [column])]);
    say(`Which column for the ${shortName(card)}? The stock will land on 1, 2 and 3.`, offers);
  }

  #showHint({ text, move, back_to: backTo, winnable }, focus) {
    const player = this.#player;
    const offer = (label, task) => say(text, [[label, () => player.enqueueMove(task)]]);
    if (!player.position.won) hideEnding();
    if (move) {
      this.#markMoves([move]);
      offer("Play it", () => this.#marked[0] === move && player.play(move.action));
    } else if (backTo !== null) {
      offer("Go back", () => backTo < player.position.moves && player.rewind(backTo));
    } else if (winnable === false) {
      offer("New game", () => player.start());
    } else {
      say(text);
    }
    if (focus && move) this.#table.source(move).focus();
    else if (focus) focusOffer();
  }
}
