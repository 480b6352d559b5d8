// What cards look like and what they are called. A card is 4 * (rank - 1) + suit.

import { html, svg } from "./dom.js";

export const SUITS = ["clubs", "diamonds", "hearts", "spades"];
export const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"];
const SIGNS = "♣♦♥♠";
const SPOKEN = { A: "Ace", J: "Jack", Q: "Queen", K: "King" };

// For each number card, the heights of its pairs of pips and of its middle pips.
const PIPS = {
  2: { middles: [20, 80] },
  3: { middles: [15, 50, 85] },
  4: { pairs: [20, 80] },
  5: { pairs: [18, 82], middles: [50] },
  6: { pairs: [15, 50, 85] },
  7: { pairs: [15, 50, 85], middles: [32] },
  8: { pairs: [15, 50, 85], middles: [32, 68] },
  9: { pairs: [12, 37, 63, 88], middles: [50] },
  10: { pairs: [12, 37, 63, 88], middles: [25, 75] },
};

const rankOf = (card) => RANKS[Math.floor(card / SUITS.length)];
const suitOf = (card) => SUITS[card % SUITS.length];

export const shortName = (card) => rankOf(card) + SIGNS[card % SUITS.length];
export const longName = (card) => `${SPOKEN[rankOf(card)] ?? rankOf(card)} of ${suitOf(card)}`;

function shape(name, x = 50, y = 50, size = 100, attributes = {}) {
  const box = { x: x - size / 2, y: y - size / 2, width: size, height: size };
  return svg("use", { href: `#shape-${name}`, ...box, ...attributes });
}

export const suitSign = (suit) => svg("svg", { viewBox: "0 0 100 100" }, shape(suit));

function picture(rank, suit) {
  if (rank === "A") return [shape(suit, 50, 48, 72)];
  if (!(rank in PIPS)) {
    const frame = svg("rect", { class: "frame", x: 1, y: 1, width: 98, height: 99, rx: 5 });
    return [frame, shape(rank), shape(suit, 50, 86, 19, { class: "emblem" })];
  }
  const { pairs = [], middles = [] } = PIPS[rank];
  const line = (x, heights) => heights.map((y) => shape(suit, x, y, pairs.length > 3 ? 23 : 28));
  const pips = [...line(20, pairs), ...line(80, pairs), ...line(50, middles)];
  return [svg("g", { class: "pips" }, ...pips), shape(suit, 50, 50, 72, { class: "single" })];
}

export function makeFace(card) {
  const [rank, suit] = [rankOf(card), suitOf(card)];
  return html(
    "button",
    { type: "button", class: `card ${suit}`, "data-card": card, tabindex: -1 },
    html("span", { class: "index" }, rank, suitSign(suit)),
    svg("svg", { class: "picture", viewBox: "0 0 100 100" }, ...picture(rank, suit)),
  );
}

export const makeBack = () => html("div", { class: "card back", "aria-hidden": true });

/** Split `text` into nodes in which a name like 7♥ is coloured, and is read out in full. */
export function withCardNames(text) {
  return text.split(/((?:10|[2-9AJQK])[♣♦♥♠])/).map((part, index) => {
    if (index % 2 === 0) return part;
    const card = SUITS.length * RANKS.indexOf(part.slice(0, -1)) + SIGNS.indexOf(part.at(-1));
    const look = { class: `card-name ${suitOf(card)}`, role: "img", "aria-label": longName(card) };
    return html("span", look, `${part}\ufe0e`); // The suffix stops phones from using an emoji.
  });
}
