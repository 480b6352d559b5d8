// Drops the second half of a double click or tap, and the repeats of a key that is held down.
// They would land on whatever the first has brought there: the card beneath, or another button.

const TAP_MS = 400; // from the end of one tap to the start of the next
const SAME_SPOT = 8; // pixels
const NEARBY = 40; // pixels; this near counts only within what the first tap touched

/** Controls that are meant to be pressed again and again. */
const repeaterOf = (element) => element.closest?.("[data-repeats], input, textarea, label");

function sameSpot(first, { clientX: x, clientY: y }) {
  const distance = Math.hypot(x - first.x, y - first.y);
  const { left, right, top, bottom } = first.box;
  const within = x >= left && x <= right && y >= top && y <= bottom;
  return distance <= (within ? NEARBY : SAME_SPOT);
}

export function ignoreRepeats() {
  let last = null; // the press before this one
  let press = null;

  const listen = (type, listener) => addEventListener(type, listener, { capture: true });
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  listen("pointerdown", (event) => {
    const { target, clientX: x, clientY: y } = event;
    last = press;
    press = {
      x,
      y,
      box: (target.closest("button") ?? target).getBoundingClientRect(),
      repeater: repeaterOf(target),
      byMouse: event.pointerType === "mouse",
      second: last !== null && event.timeStamp - last.end < TAP_MS && sameSpot(last, event),
    };
  });

  listen("pointerup", (event) => press && (press.end = event.timeStamp));

  listen("click", (event) => {
    if (event.detail === 0 || press === null) return; // from the keyboard
    // A mouse's clicks are counted by the system, as its user has set it. Taps often are not.
    const second = press.byMouse ? event.detail > 1 : press.second;
    if (second && !(press.repeater && press.repeater === last?.repeater)) drop(event);
  });

  listen("keydown", (event) => {
    press = null;
    const presses = event.key === "Enter" || /^[1-7]$/.test(event.key);
    if (event.repeat && presses && !repeaterOf(event.target)) drop(event);
  });
}
