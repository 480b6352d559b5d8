// Which game this tab shows, and which games other tabs show: each tab holds a lock on its own.

const KEY = "scorpion-game";

/** Names this page to the server, which can then tell a lost reply from another window's move. */
export const TAB = crypto.randomUUID().replaceAll("-", "").slice(0, 16);

let release = () => {};

/** The id of the game that this tab showed before this page was loaded, or null. */
export function rememberedGame() {
  try {
    return sessionStorage.getItem(KEY);
  } catch {
    return null; // The browser is set to block storage.
  }
}

/** Note that this tab shows the game. The lock is shared, so another tab may show it too. */
export function holdGame(id) {
  release();
  const released = new Promise((resolve) => (release = resolve));
  navigator.locks?.request(id, { mode: "shared" }, () => released).catch(() => {});
  try {
    sessionStorage.setItem(KEY, id);
  } catch {
    // Without storage, the deal in the address finds the game again.
  }
}

/** The ids of the games that tabs show. */
export async function heldGames() {
  const locks = await navigator.locks?.query().catch(() => null);
  return locks?.held.map(({ name }) => name) ?? [];
}
