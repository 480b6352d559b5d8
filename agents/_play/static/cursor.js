// The keyboard's place on the table. The columns are one tab stop, and arrows move within it.

import { COLUMNS } from "./layout.js";
import { cardOf, columnOf } from "./table.js";

export class Cursor {
  #table;
  #element = null;
  #column = 0;

  constructor(table) {
    this.#table = table;
    table.root.addEventListener("focusin", ({ target }) => {
      if (columnOf(target) !== null && target.matches(".card, .slot")) this.#rest(target);
    });
    table.root.addEventListener("drawn", ({ detail }) => this.#follow(detail.focused));
    addEventListener("focus-freed", () => this.#element?.focus({ preventScroll: true }));
  }

  get column() {
    return this.#column;
  }

  /** The card that has the focus, or null. */
  get card() {
    return document.activeElement === this.#element ? cardOf(this.#element) : null;
  }

  /** Move by columns and by cards. From outside the columns, only take the focus. */
  move(across, down) {
    if (document.activeElement !== this.#element) return this.#element?.focus();
    const index = this.#table.stops(this.#column).indexOf(this.#element) + down;
    if (index < 0) return this.#table.stock.focus();
    const stops = this.#table.stops((this.#column + across + COLUMNS) % COLUMNS);
    if (across) this.#table.spread(null);
    stops[Math.min(index, stops.length - 1)].focus();
  }

  #rest(element) {
    if (this.#element) this.#element.tabIndex = -1;
    this.#element = element;
    this.#column = columnOf(element);
    element.tabIndex = 0;
  }

  /** Stay with the card when it moves; if it has left the columns, go to where it was. */
  #follow(focused) {
    const hadFocus = focused !== null && focused === this.#element;
    const remains = this.#element?.isConnected && !this.#element.inert;
    this.#rest(remains ? this.#element : this.#table.end(this.#column));
    if (hadFocus) this.#element.focus({ preventScroll: true });
  }
}
