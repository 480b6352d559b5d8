// Puts the page together, and finds the game to open with.

import { request } from "./api.js";
import { Cursor } from "./cursor.js";
import { applySettings, setUpDialogs } from "./dialogs.js";
import { byId } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { say } from "./panel.js";
import { Player } from "./player.js";
import { listenToPointer } from "./pointer.js";
import { Table } from "./table.js";
import { claimGame, rememberedGame } from "./tabs.js";
import { Watcher } from "./watcher.js";

/** The deal and rules that the address names (null if none), and what is wrong with it. */
async function readLink() {
  if (!location.search) return { wish: null };
  try {
    return { wish: (await request(`link${location.search}`)).wish };
  } catch (error) {
    return { wish: null, fault: `That link names no game. ${error.message}` };
  }
}

/** Saved games that this tab might resume: its own first, then unfinished ones, newest first. */
function resumable(games, wish) {
  const named = ({ deal, rules }) => JSON.stringify([deal, rules]); // The server sorts the keys.
  const fitting = games.filter((game) => !wish || named(game) === named(wish));
  const reloaded = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const own = fitting.filter(
    (game) => game.id === rememberedGame() && (reloaded || game.in_progress),
  );
  return [...own, ...fitting.filter((game) => game.in_progress && !own.includes(game))];
}

async function openFirstGame(player) {
  const [session, { wish, fault }] = await Promise.all([request("session"), readLink()]);
  applySettings(session.settings);
  for (const { id } of resumable(session.games, wish)) {
    if (await claimGame(id)) return player.open(await request(`games/${id}`), fault);
  }
  return player.start(wish ?? {}, fault);
}

const table = new Table();
const player = new Player(table);
const watcher = new Watcher(table, player);
listenToKeys(new Cursor(table), player, watcher);
listenToPointer(table, player);

byId("undo").addEventListener("click", () => player.undo());
byId("hint").addEventListener("click", (event) => player.hint({ focus: event.detail === 0 }));
byId("restart").addEventListener("click", () => player.restart());
byId("new-game").addEventListener("click", () => player.newGame());

setUpDialogs(table, player, watcher);
openFirstGame(player).catch((error) =>
  say(error.message, [["Try again", () => location.reload()]]),
);
