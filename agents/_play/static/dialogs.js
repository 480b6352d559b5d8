// The dialogs: choosing and sharing a deal, statistics, settings, and whom to watch.

import { request } from "./api.js";
import { formatTime } from "./clock.js";
import { byId, html } from "./dom.js";
import { say, warn } from "./panel.js";

const settingBoxes = () => byId("settings-dialog").querySelectorAll("input");

export function applySettings(settings) {
  for (const box of settingBoxes()) box.checked = settings[box.name];
  byId("timer").hidden = !settings.show_timer;
  document.body.classList.toggle("four-colours", settings.four_colours);
}

function statisticsRow({ name, played, won, streak, best_streak: best, best_seconds: seconds }) {
  const share = played ? ` (${Math.round((100 * won) / played)}%)` : "";
  const cells = [
    played,
    `${won}${share}`,
    streak,
    best,
    seconds === null ? "–" : formatTime(seconds),
  ];
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, name),
    ...cells.map((cell) => html("td", {}, cell)),
  );
}

/** Fetch what another tab may have changed. */
async function refreshSession() {
  const { settings, statistics } = await request("session");
  applySettings(settings);
  byId("statistics").replaceChildren(...statistics.map(statisticsRow));
}

function fillDealDialog({ link, text, solve_command: command }) {
  byId("link").value = new URL(link, location.href).href;
  byId("position").value = text;
  byId("solve-command").textContent = command;
  byId("deal-input").value = byId("deal-error").textContent = byId("copied").textContent = "";
}

async function copy(field) {
  try {
    await navigator.clipboard.writeText(field.value);
    byId("copied").textContent = `Copied the ${field.id}.`;
  } catch {
    field.select();
    byId("copied").textContent = "Selected: copy it with Ctrl+C.";
  }
}

async function changeSetting(box) {
  byId("settings-error").textContent = "";
  try {
    const { settings, warning } = await request("settings", { [box.name]: box.checked });
    applySettings(settings);
    warn(warning);
  } catch (error) {
    box.checked = !box.checked;
    byId("settings-error").textContent = error.message;
  }
}

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act(event.target);
  });
}

export function setUpDialogs(table, player, watcher) {
  const prepare = {
    "deal-dialog": () => fillDealDialog(table.position),
    "settings-dialog": refreshSession,
    "statistics-dialog": refreshSession,
  };
  for (const button of document.querySelectorAll("[data-opens]")) {
    button.addEventListener("click", async () => {
      try {
        await prepare[button.dataset.opens]?.();
        byId(button.dataset.opens).showModal();
      } catch (error) {
        say(error.message);
      }
    });
  }
  for (const button of document.querySelectorAll("[data-copies]")) {
    button.addEventListener("click", () => copy(byId(button.dataset.copies)));
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.setAttribute("closedby", "any");
  for (const box of settingBoxes()) box.addEventListener("change", () => changeSetting(box));

  onSubmit("deal-form", async () => {
    try {
      await player.start({ deal: byId("deal-input").value });
      watcher.dismiss();
      byId("deal-dialog").close();
    } catch (error) {
      byId("deal-error").textContent = error.message;
    }
  });
  onSubmit("watch-form", ({ elements }) => {
    byId("watch-dialog").close();
    watcher.start(elements.agent.value, elements.from_here.checked);
  });
}
