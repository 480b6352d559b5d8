// Draws a position as the server describes it. Knows where cards lie, and nothing of the rules.

import { longName, makeBack, makeFace, RANKS, SUITS, suitSign } from "./cards.js";
import { byId, count, html } from "./dom.js";
import { COLUMNS, Layout } from "./layout.js";
import { glide, put, transformOf, turnUp } from "./motion.js";

const DEAL_DELAY_MS = 7;
const LIFT_DELAY_MS = 28;
const OVER_THE_VEIL = 70; // the z-index of #veil

export class Table {
  root = byId("table");
  stock = byId("stock");
  position = null;
  layout = null;
  /** The column whose cards are spread out over the others, or null. */
  spreadColumn = null;
  /** Face-up cards in columns, by card: the server's entry plus `column`, `index` and `place`. */
  cards = new Map();
  /** Elements by key: a face's key is its card, a back's names its place. */
  #pieces = new Map();
  #runs = SUITS.map((suit) => html("div", { class: "slot" }, suitSign(suit)));
  #columns = Array.from({ length: COLUMNS }, (_, column) => makeColumn(column));

  constructor() {
    byId("runs").append(...this.#runs);
    this.root.append(...this.#columns.map(({ group }) => group));
    new ResizeObserver(() => this.position && this.#draw({ glides: false })).observe(this.root);
  }

  /** Show `position`; with `fresh`, as a new deal that flies out from the stock. */
  show(position, { fresh = false } = {}) {
    const stockDealt = this.position?.stock.cards > position.stock.cards;
    this.position = position;
    this.spreadColumn = null;
    this.mark({});
    this.#draw({ fresh, stockDealt });
  }

  /** Send every card back to its place, as after a drag that ends nowhere. */
  settle() {
    this.#draw({});
  }

  /** Spread a column out, so that each of its cards can be read and tapped; null for none. */
  spread(column) {
    if (column === this.spreadColumn) return;
    this.spreadColumn = column;
    this.#draw({});
  }

  face(card) {
    return this.#pieces.get(card);
  }

  /** What can take the focus in a column: its face-up cards, or else its gap. */
  stops(column) {
    const faces = this.position.columns[column].cards.map(({ card }) => this.face(card));
    return faces.length ? faces : [this.#columns[column].gap];
  }

  end(column) {
    return this.stops(column).at(-1);
  }

  /** What a move picks up: its card, or the stock. */
  source(move) {
    return move.card === null ? this.stock : this.face(move.card);
  }

  /** Where a move puts its card; null for the stock's. */
  target(move) {
    return move.column === null ? null : this.end(move.column);
  }

  /** Mark what `moves` pick up, which is the same for all, and where they put it. */
  markMoves(moves, badges) {
    const targets = moves.flatMap((move) => this.target(move) ?? []);
    this.mark({ source: this.source(moves[0]), targets, badges });
  }

  /** Replace all marks. `badges` holds pairs of an element and a short text. */
  mark({ source, targets = [], badges = [] }) {
    for (const old of this.root.querySelectorAll(".source, .target"))
      old.classList.remove("source", "target");
    for (const old of this.root.querySelectorAll(".badge")) old.remove();
    source?.classList.add("source");
    for (const element of targets) element.classList.add("target");
    for (const [element, text] of badges) element.append(html("span", { class: "badge" }, text));
  }

  #draw(motion) {
    const focused = this.root.contains(document.activeElement) ? document.activeElement : null;
    if (motion.fresh) this.#keepOnly(new Set());
    this.#drawPlaces();
    this.cards.clear();
    const pieces = [...this.#columnPieces(), ...this.#stockPieces(), ...this.#runPieces()];
    this.#keepOnly(new Set(pieces.map(({ key }) => key)));
    pieces.forEach((piece, order) => this.#drawPiece(piece, order, motion));
    this.root.dispatchEvent(new CustomEvent("drawn", { detail: { focused } }));
  }

  #drawPlaces() {
    const layout = (this.layout = new Layout(this.root.clientWidth, this.root.clientHeight));
    const { columns, stock, lifted } = this.position;
    this.root.classList.toggle("compact", layout.compact);
    this.root.style.setProperty("--card-width", `${layout.cardWidth}px`);
    this.root.style.setProperty("--card-height", `${layout.cardHeight}px`);
    this.root.style.setProperty("--full-strip", `${layout.strip}px`);
    this.#runs.forEach((slot, suit) => put(slot, layout.run(suit)));
    const runs = lifted.map((suit) => SUITS[suit]).join(", ");
    byId("runs").setAttribute("aria-label", `Finished runs: ${runs || "none"}`);
    put(this.stock, layout.stock(0));
    this.stock.style.width = `${layout.cardWidth * (stock.cards ? 1.4 : 1)}px`;
    this.stock.classList.toggle("full", stock.cards > 0);
    this.stock.classList.toggle("due", stock.only_move);
    this.stock.setAttribute("aria-label", stock.cards ? "Stock: deal three cards" : "Stock: dealt");
    put(byId("way-back"), layout.wayBack());
    byId("veil").hidden = this.spreadColumn === null;
    this.#columns.forEach(({ group, number, gap }, column) => {
      const { face_down: backs, cards } = columns[column];
      group.ariaLabel = `Column ${column + 1}${backs ? `, ${backs} face down` : ""}`;
      put(number, layout.number(column));
      put(gap, layout.gap(column));
      gap.inert = cards.length > 0;
    });
  }

  *#columnPieces() {
    for (const [column, { face_down: backs, cards }] of this.position.columns.entries()) {
      const { group: parent, number } = this.#columns[column];
      const places = this.layout.column(column, backs, withinSequences(cards));
      const spread = column === this.spreadColumn;
      number.inert = !spread && !places.slice(backs).some(({ thin }) => thin);
      number.setAttribute("aria-expanded", spread);
      if (spread) places.splice(backs, cards.length, ...this.layout.spread(column, cards.length));
      for (const [depth, place] of places.entries()) {
        const index = depth - backs;
        const entry = cards[index];
        if (entry) this.cards.set(entry.card, { ...entry, column, index, place });
        const label = entry && cardLabel(entry.card, column, cards.length - 1 - index);
        const key = entry?.card ?? `back ${column} ${depth}`;
        yield { key, parent, place, depth: depth + (entry && spread ? OVER_THE_VEIL : 0), label };
      }
    }
  }

  *#stockPieces() {
    for (let depth = 0; depth < this.position.stock.cards; depth++) {
      yield { key: `stock ${depth}`, parent: byId("runs"), place: this.layout.stock(depth), depth };
    }
  }

  *#runPieces() {
    for (const suit of this.position.lifted) {
      for (const depth of RANKS.keys()) {
        const fanned = this.position.won && depth === RANKS.length - 1;
        const place = fanned ? this.layout.fan(suit) : this.layout.run(suit);
        const key = SUITS.length * depth + suit;
        yield { key, parent: byId("runs"), place, depth, delay: depth * LIFT_DELAY_MS };
      }
    }
  }

  #keepOnly(keys) {
    for (const [key, element] of this.#pieces) {
      if (keys.has(key)) continue;
      element.remove();
      this.#pieces.delete(key);
    }
  }

  #drawPiece(piece, order, { glides = true, fresh = false, stockDealt = false }) {
    const { key, parent, place, depth, label, delay } = piece;
    const known = this.#pieces.get(key);
    const element = known ?? (typeof key === "number" ? makeFace(key) : makeBack());
    const flying = element.parentNode !== parent || element.classList.contains("dragged");
    const moved = flying || element.dataset.place !== transformOf(place);
    const from = known && moved && getComputedStyle(element).transform;
    this.#pieces.set(key, element);
    if (element.parentNode !== parent) parent.append(element);
    element.classList.remove("dragged");
    for (const look of ["thin", "blank"]) element.classList.toggle(look, !!label && place[look]);
    element.inert = columnOf(element) === null;
    if (label) element.setAttribute("aria-label", label);
    element.style.zIndex = depth + 1;
    element.style.height = `${place.height ?? this.layout.cardHeight}px`;
    element.style.setProperty("--strip", `${place.strip ?? this.layout.strip}px`);
    if (!moved) return;
    element.dataset.place = transformOf(place);
    put(element, place);
    if (!glides) return;
    const stock = transformOf(this.layout.stock(0));
    if (known) glide(element, from, { delay, flying });
    else if (fresh) glide(element, stock, { delay: order * DEAL_DELAY_MS, flying: false });
    else if (stockDealt) glide(element, stock);
    else turnUp(element, this.layout.cardWidth);
  }
}

function makeColumn(column) {
  const button = (look, label, ...text) =>
    html("button", { type: "button", class: look, tabindex: -1, "aria-label": label }, ...text);
  const number = button("column-number", `Spread column ${column + 1}`, column + 1);
  const gap = button("slot", `Column ${column + 1}, empty`);
  return { group: html("div", { role: "group", "data-column": column }, number, gap), number, gap };
}

/** For each card: whether it lies on the card that it waits for, and the next one does too. */
function withinSequences(cards) {
  const inPlace = (index) => cards[index]?.waits_for === cards[index - 1].card;
  return cards.map((_, index) => index > 0 && inPlace(index) && inPlace(index + 1));
}

function cardLabel(card, column, riders) {
  const depth = riders ? `under ${count(riders, "card")}` : "at the end";
  return `${longName(card)}, column ${column + 1}, ${depth}`;
}

/** The card that an element shows, or null. */
export function cardOf(element) {
  const face = element.closest?.("[data-card]");
  return face ? Number(face.dataset.card) : null;
}

/** The column that an element lies in, or null. */
export function columnOf(element) {
  const group = element.closest?.("[data-column]");
  return group ? Number(group.dataset.column) : null;
}
