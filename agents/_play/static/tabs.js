// Which game belongs to this tab. A tab holds a lock on its game, so no other tab resumes it.

const KEY = "scorpion-game";
const RELOAD_MS = 1500; // how long the page that this one replaces may take to let go

/** Names this page to the server, which can then tell a lost reply from another window's move. */
export const TAB = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
  (byte % 16).toString(16),
).join("");

let claimed = null;
let release = () => {};

/** The id of the game that this tab showed before a reload, or null. */
export function rememberedGame() {
  try {
    return sessionStorage.getItem(KEY);
  } catch {
    return null; // The browser is set to block storage.
  }
}

function remember(id) {
  try {
    sessionStorage.setItem(KEY, id);
  } catch {
    // Without storage, the deal in the address finds the game again.
  }
}

/** Make the game this tab's own. Resolves to false if another tab has it. */
export async function claimGame(id) {
  if (id === claimed) return true;
  const patience =
    id === rememberedGame() ? { signal: AbortSignal.timeout(RELOAD_MS) } : { ifAvailable: true };
  return new Promise((resolve) => {
    const hold = (lock) => {
      resolve(lock !== null);
      if (lock === null) return null;
      release();
      remember((claimed = id));
      return new Promise((letGo) => (release = letGo));
    };
    if (navigator.locks)
      navigator.locks.request(`${KEY} ${id}`, patience, hold).catch(() => resolve(false));
    else hold(true);
  });
}
