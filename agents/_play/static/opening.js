// Finds the game to open the page with.

import { request } from "./api.js";
import { applySettings } from "./dialogs.js";
import { claimGame, rememberedGame } from "./tabs.js";

/** The deal and rules that the address names (null if none), and what is wrong with it. */
async function readLink() {
  if (!location.search) return { wish: null };
  try {
    return { wish: (await request(`link${location.search}`)).wish };
  } catch (error) {
    return { wish: null, fault: `That link names no game. ${error.message}` };
  }
}

/** The games that were not left, best first. One with no moves never comes before one with some. */
function currentGames(games, own) {
  const reloaded = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const going = games.filter((game) => game.in_progress);
  const begun = going.filter((game) => game.unfinished);
  return new Set([...(own && (reloaded || begun.includes(own)) ? [own] : []), ...begun, ...going]);
}

/** Claim the first of `games` that no other tab has. */
async function firstFree(games) {
  for (const game of games) if (await claimGame(game.id)) return game;
  return null;
}

export async function openFirstGame(player) {
  const [session, { wish, fault }] = await Promise.all([request("session"), readLink()]);
  applySettings(session.settings);
  const own = session.games.find((game) => game.id === rememberedGame());
  const named = ({ deal, rules }) => JSON.stringify([deal, rules]); // The server sorts the keys.
  const fits = (game) => !wish || named(game) === named(wish);

  const current = await firstFree(currentGames(session.games, own));
  if (current && fits(current)) return player.resume(current.id, { words: fault });
  if (!wish) return player.start({}, { words: fault });

  // A link to another deal leaves the current game, just as New game does.
  const fitting = session.games.filter(fits);
  const linked = await firstFree([
    ...fitting.filter((game) => game.unfinished),
    ...fitting.filter((game) => game.in_progress && !game.unfinished),
  ]);
  const sideBySide = linked?.in_progress && linked.unfinished && current !== own; // two tabs' games
  const replaces = sideBySide ? undefined : current?.id;
  return linked ? player.resume(linked.id, { replaces }) : player.start(wish, { replaces });
}
