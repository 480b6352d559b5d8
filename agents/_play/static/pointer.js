// Taps and drags, by mouse, pen or finger. A press that stays on its spot is a tap.

import { SPREAD } from "./hand.js";
import { lift } from "./motion.js";
import { distance, latest, SAME_SPOT } from "./repeats.js";
import { cardOf, columnOf } from "./table.js";

const FACE_DOWN = "That card is face down. It turns up once the cards on it have moved.";
const NO_DRAG = "Only a face-up card can be dragged. A tap deals the stock.";

export function listenToPointer(table, hand) {
  const { root } = table;
  let press = null;

  function tap(target, { pointed }) {
    const [card, column] = [cardOf(target), columnOf(target)];
    // A strip this thin is hit by luck, so the tap spreads the column for a second one.
    const unsure = pointed && target.matches(".thin") && !hand.markedAt(target);
    if (target.matches("#veil")) table.spread(null);
    else if (unsure || target.matches(".column-number")) hand.toggleSpread(column);
    else if (card !== null) hand.tap(card);
    else if (table.stock.contains(target)) hand.dealStock();
    else if (target.matches("button.slot")) hand.tapGap(column);
    else if (target.matches(".back")) hand.tell(FACE_DOWN);
    else hand.tell();
  }

  /** The card under a press and its riders, each with its place; none if it cannot be dragged. */
  function pileAt(target) {
    const entry = table.cards.get(cardOf(target));
    if (!entry || !hand.active || table.spreadColumn !== null) return [];
    const riders = table.position.columns[entry.column].cards.slice(entry.index);
    return riders.map(({ card }) => [table.face(card), table.cards.get(card).place]);
  }

  /** The column that the card in the hand mostly covers, and the one under the pointer. */
  function columnsUnder({ clientX, clientY }, { start, pile: [[, { x, y }]] }) {
    const { left, right, top, bottom } = root.getBoundingClientRect();
    if (clientX < left || clientX > right || clientY < top || clientY > bottom) return [];
    const { layout } = table;
    const middleX = x + clientX - start.clientX + layout.cardWidth / 2;
    const middleY = y + clientY - start.clientY + layout.cardHeight / 2;
    const pointed = layout.columnsAt(clientX - left, clientY - top);
    return [...layout.columnsAt(middleX, middleY), ...pointed];
  }

  /** Give the press up, and put back what it holds. */
  function cancel() {
    if (press?.dragged) hand.tell("The drag was cancelled.");
    if (press) table.settle();
    press = null;
  }

  root.addEventListener("pointerdown", (start) => {
    if (!start.isPrimary || start.button !== 0 || table.position === null) return;
    cancel();
    const { target } = latest;
    if (!root.contains(target) || target.matches("#way-back")) return;
    press = { start, target, pile: pileAt(target), dragged: false };
    root.setPointerCapture(start.pointerId);
  });

  root.addEventListener("pointermove", (event) => {
    if (press?.start.pointerId !== event.pointerId) return;
    const { start, target, pile } = press;
    if (event.buttons === 0 || (pile.length && !table.cards.has(cardOf(target)))) return cancel();
    if (!press.dragged && distance(event, start) > SAME_SPOT) {
      press.dragged = true;
      if (pile.length) hand.pickUp(cardOf(target));
    }
    const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
    pile.forEach(([element, { x, y }], order) => {
      element.classList.add("dragged");
      lift(element, { x: x + dx, y: y + dy }, order);
    });
  });

  root.addEventListener("pointerup", (event) => {
    if (press?.start.pointerId !== event.pointerId) return;
    const held = press;
    press = null;
    if (!held.dragged) {
      table.settle();
      if (!latest.repeated) tap(held.target, { pointed: true });
    } else if (held.pile.length) hand.drop(cardOf(held.target), columnsUnder(event, held));
    else hand.tell(table.spreadColumn === null ? NO_DRAG : SPREAD);
  });

  root.addEventListener("pointercancel", cancel);
  addEventListener("keydown", (event) => event.key === "Escape" && cancel());

  root.addEventListener("click", ({ target, detail }) => {
    if (detail === 0 && !target.matches("#way-back")) tap(target, { pointed: false }); // by a key
  });
}
