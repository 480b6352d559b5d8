// Everything that the page says: the heading, the message box, warnings and the end of a game.

import { withCardNames } from "./cards.js";
import { byId, html } from "./dom.js";

/** `offers` holds pairs of a label and what a click on it does; `stressed` picks out the first. */
function showOffers(container, offers, stressed) {
  const buttons = offers.map(([label, act], index) => {
    const button = html(
      "button",
      { type: "button", class: stressed && index === 0 ? "primary" : "" },
      label,
    );
    button.addEventListener("click", () => act());
    return button;
  });
  container.replaceChildren(...buttons);
}

/** Put buttons under the message; the next message takes them away. */
export function offer(offers) {
  showOffers(byId("offers"), offers, offers.length === 1);
}

export function say(text, offers = []) {
  byId("message").replaceChildren(...withCardNames(text));
  byId("message-box").scrollTop = 0;
  offer(offers);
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
}

export function hideEnding() {
  byId("ending").hidden = true;
}
