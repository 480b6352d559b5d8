// The keyboard. Enter and Space need none: cards are buttons.

import { byId } from "./dom.js";
import { COLUMNS } from "./layout.js";
import { cardOf, columnOf } from "./table.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

/** The keyboard's place on the table. The columns are one tab stop, and arrows move within it. */
class Cursor {
  #table;
  #element = null;
  column = 0;

  constructor(table) {
    this.#table = table;
    table.root.addEventListener("focusin", ({ target }) => {
      if (columnOf(target) !== null && target.matches(".card, .slot")) this.#rest(target);
    });
    table.root.addEventListener("drawn", ({ detail }) => this.#follow(detail.focused));
    addEventListener("focus-freed", () => this.#element?.focus({ preventScroll: true }));
  }

  /** The card that has the focus, or null. */
  get card() {
    return document.activeElement === this.#element ? cardOf(this.#element) : null;
  }

  /** Move by columns and by cards. From outside the columns, only take the focus. */
  move(across, down) {
    if (document.activeElement !== this.#element) return this.#element?.focus();
    const index = this.#table.stops(this.column).indexOf(this.#element) + down;
    if (index < 0) return this.#table.stock.focus();
    const stops = this.#table.stops((this.column + across + COLUMNS) % COLUMNS);
    if (across) this.#table.spread(null);
    stops[Math.min(index, stops.length - 1)].focus();
  }

  #rest(element) {
    if (this.#element) this.#element.tabIndex = -1;
    this.#element = element;
    this.column = columnOf(element);
    element.tabIndex = 0;
  }

  /** Stay with the card when it moves; if it has left the columns, go to where it was. */
  #follow(focused) {
    const hadFocus = focused !== null && focused === this.#element;
    const remains = this.#element?.isConnected && !this.#element.inert;
    this.#rest(remains ? this.#element : this.#table.end(this.column));
    if (hadFocus) this.#element.focus({ preventScroll: true });
  }
}

export function listenToKeys({ table, hand, player, watcher }) {
  const cursor = new Cursor(table);
  const letters = {
    d: () => hand.dealStock(),
    u: () => player.undo(),
    h: () => hand.hint({ focus: true }),
    "?": () => byId("help-dialog").showModal(),
    s: () => hand.toggleSpread(cursor.column),
    escape: () => {
      if (table.spreadColumn !== null) table.spread(null);
      else if (watcher.active) watcher.leave();
      else hand.cancel();
    },
  };

  function commandFor(event) {
    const key = event.key.toLowerCase();
    if (event.altKey) return null;
    if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey ? letters.u : null;
    if (key in ARROWS) return () => cursor.move(...ARROWS[key]);
    if (/^[1-7]$/.test(key)) return () => hand.sendTo(cursor.card, Number(key) - 1);
    return letters[key];
  }

  addEventListener("keydown", (event) => {
    const elsewhere = document.querySelector("dialog[open]") || event.target.matches?.("select");
    if (elsewhere || table.position === null) return;
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    command();
  });
}
