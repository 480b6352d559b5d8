// All that the page says: the heading, messages, the way back, warnings and the end of a game.

import { withCardNames } from "./cards.js";
import { button, byId } from "./dom.js";

/** Before `element` is emptied or hidden: if the focus is in it, let the table take it. */
export function freeFocus(element) {
  if (element.contains(document.activeElement)) dispatchEvent(new Event("focus-freed"));
}

/** `offers` holds pairs of a label and what a click on it does; `stressed` picks out the first. */
function showOffers(container, offers, stressed) {
  const buttons = offers.map(([label, act], index) => {
    const look = stressed && index === 0 ? "primary" : "";
    return button({ class: look }, act, label);
  });
  freeFocus(container);
  container.replaceChildren(...buttons);
}

/** Show a message, with buttons under it that the next message takes away. */
export function say(text, offers = []) {
  byId("message").replaceChildren(...withCardNames(text));
  byId("message").scrollTop = 0;
  showOffers(byId("offers"), offers, offers.length === 1);
}

/** Give the focus to the message's first button or, if it has none, back to the table. */
export function focusOffer() {
  if (byId("offers").firstChild) byId("offers").firstChild.focus();
  else freeFocus(document.body);
}

/** Show one offer on the table itself, where it stays; null takes it away. */
export function showWayBack(offer) {
  const way = byId("way-back");
  if (!offer) freeFocus(way);
  way.hidden = !offer;
  [way.lastChild.textContent, way.onclick] = offer ?? ["", null];
}

export function warn(text) {
  const warning = byId("warning");
  if (warning.textContent !== (text ?? "")) warning.textContent = text;
  warning.hidden = !text;
}

export function showHeading({ deal, rules_name: rules, moves }) {
  byId("deal-number").textContent = deal;
  byId("moves").textContent = moves;
  byId("rules-name").textContent = rules;
  document.title = `Scorpion, deal ${deal}`;
}

export function showEnding({ won, title, text, offers }) {
  byId("ending").hidden = false;
  byId("ending").classList.toggle("won", won);
  byId("ending-title").textContent = title;
  byId("ending-text").textContent = text;
  showOffers(byId("ending-offers"), offers, true);
  // The table has no move left to give the keyboard.
  if (document.activeElement.matches("body, #table *")) byId("ending-offers").firstChild.focus();
}

export function hideEnding() {
  freeFocus(byId("ending"));
  byId("ending").hidden = true;
}
