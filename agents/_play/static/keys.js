// Keyboard shortcuts. Enter and Space need none: cards are buttons.

import { byId } from "./dom.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

export function listenToKeys(cursor, player, watcher) {
  const letters = {
    d: () => player.dealStock(),
    u: () => player.undo(),
    h: () => player.hint({ focus: true }),
    "?": () => byId("help-dialog").showModal(),
    escape: () => (watcher.active ? watcher.leave() : player.cancel()),
  };

  function commandFor(event) {
    const key = event.key.toLowerCase();
    if (event.altKey) return null;
    if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey ? letters.u : null;
    if (key in ARROWS) return () => cursor.move(...ARROWS[key]);
    if (/^[1-7]$/.test(key)) return () => player.sendTo(cursor.card, Number(key) - 1);
    return letters[key];
  }

  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]") || event.target.matches?.("select")) return;
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    command();
  });
}
