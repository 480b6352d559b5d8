// Taps and drags, by mouse, pen or finger.

import { lift } from "./motion.js";
import { cardOf, columnOf } from "./table.js";

const DRAG_FROM = { mouse: 7, other: 10 }; // pixels; a shorter movement is a tap

export function listenToPointer(table, hand) {
  const { root } = table;
  let press = null;
  let dragged = false;

  function pickUp() {
    const { column, index } = table.cards.get(press.card);
    const riders = table.position.columns[column].cards.slice(index);
    press.pile = riders.map(({ card }) => [table.face(card), table.cards.get(card).place]);
    dragged = true;
    root.setPointerCapture(press.pointer);
    hand.pickUp(press.card);
  }

  /** End the press. A card in the hand goes to `column`, or back where it was. */
  function letGo(column = null) {
    const held = press;
    press = null;
    if (held?.pile) hand.drop(held.card, column);
  }

  /** The column that the card in the hand mostly covers; null if that is off the table. */
  function columnUnder({ clientX, clientY }) {
    const { left, right, top, bottom } = root.getBoundingClientRect();
    if (clientX < left || clientX > right || clientY < top || clientY > bottom) return null;
    const [[, { x, y }]] = press.pile;
    return table.layout.columnUnder(x + clientX - press.x, y + clientY - press.y);
  }

  root.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    letGo();
    dragged = false;
    const card = cardOf(event.target);
    if (card === null || !hand.active || table.spreadColumn !== null) return;
    press = { card, pointer: event.pointerId, x: event.clientX, y: event.clientY };
  });

  root.addEventListener("pointermove", (event) => {
    if (press?.pointer !== event.pointerId) return;
    if (event.buttons === 0 || !table.cards.has(press.card)) return letGo();
    const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
    const least = DRAG_FROM[event.pointerType] ?? DRAG_FROM.other;
    if (!press.pile && Math.hypot(dx, dy) < least) return;
    if (!press.pile) pickUp();
    press.pile.forEach(([element, { x, y }], order) => {
      element.classList.add("dragged");
      lift(element, { x: x + dx, y: y + dy }, order);
    });
  });

  root.addEventListener("pointerup", (event) => {
    if (press?.pointer === event.pointerId) letGo(press.pile && columnUnder(event));
  });

  root.addEventListener("pointercancel", () => letGo());
  addEventListener("keydown", (event) => event.key === "Escape" && letGo());

  root.addEventListener("click", ({ target, detail }) => {
    const pointed = detail > 0; // It is 0 from the keyboard.
    if ((dragged && pointed) || target.matches("#way-back")) return;
    const [card, column] = [cardOf(target), columnOf(target)];
    // A strip this thin is hit by luck, so the tap spreads the column for a second one.
    const unsure = pointed && target.matches(".thin") && !hand.markedAt(target);
    if (target.matches("#veil")) table.spread(null);
    else if (unsure || target.matches(".column-number")) table.toggleSpread(column);
    else if (card !== null) hand.tap(card);
    else if (table.stock.contains(target)) hand.dealStock();
    else if (target.matches("button.slot")) hand.tapGap(column);
    else if (target.matches(".back")) hand.tapBack();
    else hand.cancel();
  });
}
