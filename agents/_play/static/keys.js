// Keyboard shortcuts. Enter and Space need none: cards are buttons.

import { byId } from "./dom.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

export function listenToKeys(cursor, { table, hand, player, watcher }) {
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
