// The one rule against doubled input: a press that comes within REPEAT_MS of the last one that
// counted, at the same spot or on the same key, does nothing. Nor does a key that is held down.
// It would land on whatever the first has brought there: the card beneath, or another button.

const REPEAT_MS = 280; // from the start of one press to the start of the next
export const SAME_SPOT = 20; // pixels
const MOVE_KEYS = /^(Enter| |[1-7])$/;

let last = null;
let repeated = false;

export const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

/** Whether the latest press of a pointer was a repeat. */
export const pointerRepeated = () => repeated;

/** Controls that are meant to be pressed again and again. */
const repeaterOf = ({ target }) => target.closest?.("[data-repeats], input, select, label");

function isRepeat(press) {
  const same = last && (press.key ? press.key === last.key : distance(press, last) <= SAME_SPOT);
  const meant = same && repeaterOf(press) && repeaterOf(press) === repeaterOf(last);
  if (same && !meant && (press.repeat || press.timeStamp - last.timeStamp < REPEAT_MS)) return true;
  last = press;
  return false;
}

export function ignoreRepeats() {
  const listen = (type, listener) => addEventListener(type, listener, { capture: true });
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  listen("pointerdown", (event) => (repeated = isRepeat(event)));
  listen("click", (event) => repeated && event.detail > 0 && drop(event)); // A key's detail is 0.
  listen("keydown", (event) => isRepeat(event) && MOVE_KEYS.test(event.key) && drop(event));
}
