// Putting elements in their places, at once or with a glide.

const GLIDE_MS = 260;
const IN_THE_AIR = 100; // added to the z-index of a card that moves
const still = matchMedia("(prefers-reduced-motion: reduce)");

export function transformOf({ x, y, scale = 1, angle = 0 }) {
  return `translate(${x}px, ${y}px) rotate(${angle}deg) scale(${scale})`;
}

export function put(element, place) {
  for (const animation of element.getAnimations()) animation.cancel();
  element.style.transform = transformOf(place);
}

/** Glide `element` from the transform `from` to where it has been put. */
export function glide(element, from, { delay = 0, flying = true } = {}) {
  if (still.matches) return;
  const zIndex = Number(element.style.zIndex) + (flying ? IN_THE_AIR : 0);
  const frames = [
    { transform: from, zIndex, pointerEvents: "none" },
    { transform: element.style.transform, zIndex, pointerEvents: "none" },
  ];
  const timing = {
    duration: GLIDE_MS,
    delay,
    easing: "cubic-bezier(.25, .7, .3, 1)",
    fill: "backwards",
  };
  element.animate(frames, timing);
}

export function turnUp(element, width) {
  if (still.matches) return;
  const flat = `${element.style.transform} translateX(0) scaleX(1)`;
  const edgeOn = `${element.style.transform} translateX(${width / 2}px) scaleX(0)`;
  element.animate({ transform: [edgeOn, flat] }, { duration: GLIDE_MS, easing: "ease-in-out" });
}

export function shake(element) {
  if (!still.matches) element.animate({ translate: ["0", "-4px", "4px", "-3px", "0"] }, GLIDE_MS);
}

export function lift(element, place, order) {
  put(element, place);
  element.style.zIndex = 2 * IN_THE_AIR + order;
}
