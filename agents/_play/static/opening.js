// Finds the game to open the page with.

import { readLink, request } from "./api.js";
import { applySettings } from "./dialogs.js";
import { say } from "./panel.js";
import { heldGames, rememberedGame } from "./tabs.js";

/** The games that were not left, best first. One with no moves never comes before one with some. */
function currentGames(games, own) {
  const going = games.filter((game) => game.in_progress);
  const begun = going.filter((game) => game.unfinished);
  return [...begun.filter((game) => game === own), ...begun, ...going];
}

export async function openFirstGame(player) {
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
