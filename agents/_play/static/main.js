// Puts the page together.

import { Cursor } from "./cursor.js";
import { setUpDialogs } from "./dialogs.js";
import { byId } from "./dom.js";
import { Hand } from "./hand.js";
import { listenToKeys } from "./keys.js";
import { openFirstGame } from "./opening.js";
import { say } from "./panel.js";
import { Player } from "./player.js";
import { listenToPointer } from "./pointer.js";
import { ignoreRepeats } from "./repeats.js";
import { Table } from "./table.js";
import { Watcher } from "./watcher.js";

const table = new Table();
const player = new Player(table);
const hand = new Hand(table, player);
const watcher = new Watcher(table, player);
ignoreRepeats();
listenToKeys(new Cursor(table), { table, hand, player, watcher });
listenToPointer(table, hand);

byId("undo").addEventListener("click", () => player.undo());
byId("hint").addEventListener("click", (event) => hand.hint({ focus: event.detail === 0 }));
byId("restart").addEventListener("click", () => player.restart());
byId("new-game").addEventListener("click", () => player.newGame());

setUpDialogs(table, player, watcher);
openFirstGame(player).catch((error) =>
  say(error.message, [["Try again", () => location.reload()]]),
);
