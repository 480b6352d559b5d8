// Taps and drags, by mouse, pen or finger.

import { lift } from "./motion.js";
import { cardOf, columnOf } from "./table.js";

const DRAG_FROM = 7; // pixels; a shorter movement is a tap
const SLIP = { pixels: 20, ms: 250 }; // so is a drag this short and quick

export function listenToPointer(table, player) {
  const { root } = table;
  let press = null;
  let dragged = false;
  let byMouse = false;

  function pickUp() {
    const { column, index, moves } = table.cards.get(press.card);
    const riders = table.position.columns[column].cards.slice(index);
    press.pile = riders.map(({ card }) => [table.face(card), table.cards.get(card).place]);
    dragged = true;
    root.setPointerCapture(press.pointer);
    table.mark({ targets: moves.map((move) => table.end(move.column)) });
  }

  function putBack() {
    const held = press?.pile;
    press = null;
    if (!held) return;
    table.mark({});
    table.settle();
  }

  root.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    putBack();
    dragged = false;
    byMouse = event.pointerType === "mouse";
    const card = cardOf(event.target);
    if (card === null || !player.active) return;
    press = {
      card,
      pointer: event.pointerId,
      x: event.clientX,
      y: event.clientY,
      time: event.timeStamp,
    };
  });

  root.addEventListener("pointermove", (event) => {
    if (press?.pointer !== event.pointerId) return;
    if (event.buttons === 0 || !table.cards.has(press.card)) return putBack();
    const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
    if (!press.pile && Math.hypot(dx, dy) < DRAG_FROM) return;
    if (!press.pile) pickUp();
    press.pile.forEach(([element, { x, y }], order) => {
      element.classList.add("dragged");
      lift(element, { x: x + dx, y: y + dy }, order);
    });
  });

  root.addEventListener("pointerup", (event) => {
    if (press?.pointer !== event.pointerId) return;
    const { card, pile, x, y, time } = press;
    const [dx, dy] = [event.clientX - x, event.clientY - y];
    if (pile && Math.hypot(dx, dy) < SLIP.pixels && event.timeStamp - time < SLIP.ms) {
      putBack();
      player.tap(card);
    } else if (pile) {
      player.drop(card, table.layout.columnsUnder(pile[0][1].x + dx));
    }
    press = null;
  });

  root.addEventListener("pointercancel", putBack);
  addEventListener("keydown", (event) => event.key === "Escape" && putBack());

  root.addEventListener("click", (event) => {
    // `detail` is 0 from the keyboard. The second half of a double click would hit another card.
    if ((dragged && event.detail > 0) || (byMouse && event.detail === 2)) return;
    const [card, column] = [cardOf(event.target), columnOf(event.target)];
    if (card !== null) player.tap(card);
    else if (table.stock.contains(event.target)) player.dealStock();
    else if (event.target.matches("button.slot")) player.tapGap(column);
    else player.cancel();
  });
}
