// Puts the page together, and finds the game to open it with.

import { readLink, request } from "./api.js";
import { applySettings, setUpDialogs } from "./dialogs.js";
import { byId } from "./dom.js";
import { Hand } from "./hand.js";
import { listenToKeys } from "./keys.js";
import { say } from "./panel.js";
import { Player } from "./player.js";
import { listenToPointer } from "./pointer.js";
import { ignoreRepeats } from "./repeats.js";
import { Table } from "./table.js";
import { heldGames, rememberedGame } from "./tabs.js";
import { Watcher } from "./watcher.js";

const table = new Table();
const player = new Player(table);
const hand = new Hand(table, player);
const watcher = new Watcher(table, player);
ignoreRepeats(table.root);
listenToKeys({ table, hand, player, watcher });
listenToPointer(table, hand);

byId("undo").addEventListener("click", () => player.undo());
byId("hint").addEventListener("click", (event) => hand.hint({ focus: event.detail === 0 }));
byId("restart").addEventListener("click", () => player.restart());
byId("new-game").addEventListener("click", () => player.newGame());

setUpDialogs(table, player, watcher);
openFirstGame().catch((error) => say(error.message, [["Try again", () => location.reload()]]));

/** The games that were not left, best first. One with no moves never comes before one with some. */
function currentGames(games, own) {
  const going = games.filter((game) => game.in_progress);
  const begun = going.filter((game) => game.unfinished);
  return [...begun.filter((game) => game === own), ...begun, ...going];
}

async function openFirstGame() {
  const [{ settings, games }, held, link] = await Promise.all([
    request("session"),
    heldGames(),
    readLink(location.search || "?").catch((error) => ({ fault: error.message })),
  ]);
  applySettings(settings);
  const own = games.find((game) => game.id === rememberedGame());
  const reloaded = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (reloaded && own?.link === location.search) return player.resume(own.id);

  const current = currentGames(games, own);
  const free = current.find((game) => game === own || !held.includes(game.id));
  if (link.rules) return player.follow(link, (own ?? free)?.id);
  await (free ? player.resume(free.id) : player.start());

  const [yours] = current;
  const offer = ["Open it here", () => player.enqueue(() => player.resume(yours.id))];
  if (link.fault) say(`That link names no game. ${link.fault}`);
  else if (yours !== free) say(`Your game of deal ${yours.deal} is open in another tab.`, [offer]);
}
