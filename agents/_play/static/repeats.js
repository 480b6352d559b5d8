// The guard against doubled input. A second press would land on whatever the first has brought
// there, such as a card that was face down or another button. So it does nothing if
// - the browser counts it as the second click of a mouse, or it is a key that is held down;
// - it comes quickly, on the same spot;
// - it comes slowly, on the same key; or nearby, on the same thing or one that has just appeared.

const QUICK_MS = 280; // from the start of one press to the start of the next
const SLOW_MS = 600;
export const SAME_SPOT = 20; // pixels
const NEARBY = 44;
const MOVE_KEYS = /^(Enter| |[1-7])$/;
const THINGS = "button, label, dialog, #veil";

/** What the latest press of a pointer landed on, and whether it was a repeat. */
export const latest = { target: null, repeated: false };
let last = null; // the last press that counted, with its target and where things lay before it

export const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

/** Where a card lies; for any other thing, whether it is there. */
const placeOf = (thing) => thing.dataset.place ?? (thing.offsetWidth > 0 && !thing.inert);

/** Whether `target` is meant to be pressed again and again, and took the last press too. */
function isMadeToRepeat(target) {
  const repeaterOf = (element) => element.closest("[data-repeats], input, select, label");
  return repeaterOf(target) !== null && repeaterOf(target) === repeaterOf(last.target);
}

function isRepeat(press, target) {
  const time = press.timeStamp - last.press.timeStamp;
  if (press.key) return press.key === last.press.key && (press.repeat || time < SLOW_MS);
  const [far, thing] = [distance(press, last.press), target.closest(THINGS)];
  if (far <= SAME_SPOT && time < QUICK_MS) return true;
  if (!thing || !(far <= NEARBY && time < SLOW_MS)) return false;
  return thing === last.target.closest(THINGS) || placeOf(thing) !== last.places.get(thing);
}

/** Return whether `press` counts, and if it does, remember it. */
function counts(press, target) {
  if (last && !isMadeToRepeat(target) && isRepeat(press, target)) return false;
  const things = [...document.querySelectorAll(THINGS)];
  last = { press, target, places: new Map(things.map((thing) => [thing, placeOf(thing)])) };
  return true;
}

export function ignoreRepeats(table) {
  const listen = (type, listener) => addEventListener(type, listener, { capture: true });
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  let clicksCount = false;
  listen("pointerdown", (press) => {
    // A press counts for what will lie there, and never for a card that is flying past.
    const glides = table.contains(press.target) ? table.getAnimations({ subtree: true }) : [];
    for (const glide of glides) glide.finish();
    const landed = glides.length > 0 && document.elementFromPoint(press.clientX, press.clientY);
    latest.target = landed || press.target;
    const meant = last && isMadeToRepeat(latest.target);
    latest.repeated = !counts(press, latest.target);
    clicksCount = press.pointerType === "mouse" && !meant;
  });
  // Phones also count taps that are a whole column apart, so their count would slow play down.
  listen("mousedown", ({ detail }) => (latest.repeated ||= clicksCount && detail > 1));
  listen("click", (event) => latest.repeated && event.detail > 0 && drop(event)); // A key's is 0.
  listen("keydown", (key) => !counts(key, key.target) && MOVE_KEYS.test(key.key) && drop(key));
}
