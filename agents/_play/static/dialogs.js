// The dialogs: choosing a game and sharing it, statistics, settings, and whom to watch.

import { readLink, request } from "./api.js";
import { formatTime } from "./clock.js";
import { byId, count, html } from "./dom.js";
import { say, warn } from "./panel.js";

const settingBoxes = () => byId("settings-dialog").querySelectorAll("input");

export function applySettings(settings) {
  for (const box of settingBoxes()) box.checked = settings[box.name];
  byId("timer").hidden = !settings.show_timer;
  document.body.classList.toggle("four-colours", settings.four_colours);
}

function statisticsRow({ name, played, won, streak, best_streak: best, best_seconds: seconds }) {
  const share = played ? [" ", html("small", {}, `(${Math.round((100 * won) / played)}%)`)] : [];
  const cells = [
    played,
    html("span", {}, won, ...share),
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

/** List the other games that are unfinished. `resume` gets the id of the one that is picked. */
function listUnfinished(games, resume) {
  const rows = games.map(({ id, deal, rules_name: rules, moves, seconds }) => {
    const state = moves ? `${count(moves, "move")} in ${formatTime(seconds)}` : "at the start";
    const about = html("small", {}, `${rules} · ${state}`);
    const button = html("button", { type: "button" }, `Deal ${deal} `, about);
    button.addEventListener("click", () => resume(id));
    return button;
  });
  byId("unfinished-games").replaceChildren(...rows);
  byId("unfinished").hidden = !rows.length;
}

function fillDealDialog({ link, text }) {
  byId("link").value = new URL(link, location.href).href;
  byId("position").value = text;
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

/** The browser's own `closedby` would also count the second half of the tap that opened it. */
function closeOnClickOutside(dialog) {
  let outside = false;
  dialog.addEventListener("pointerdown", ({ clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    outside = x < left || x > right || y < top || y > bottom;
  });
  dialog.addEventListener("click", ({ target }) => outside && target === dialog && dialog.close());
}

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act(event.target);
  });
}

export function setUpDialogs(table, player, watcher) {
  async function choose(openGame) {
    try {
      await openGame();
      watcher.dismiss();
      byId("deal-dialog").close();
    } catch (error) {
      byId("deal-error").textContent = error.message;
    }
  }

  async function prepareDealDialog() {
    fillDealDialog(table.position);
    const { games } = await request("session").catch(() => ({ games: [] })); // Copying needs none.
    const others = games.filter((game) => game.unfinished && game.id !== player.game.state.id);
    listUnfinished(others, (id) => choose(() => player.resume(id)));
  }

  const prepare = {
    "deal-dialog": prepareDealDialog,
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
  for (const dialog of document.querySelectorAll("dialog")) closeOnClickOutside(dialog);
  for (const box of settingBoxes()) box.addEventListener("change", () => changeSetting(box));

  onSubmit("deal-form", () =>
    choose(async () => player.follow(await readLink(byId("deal-input").value))),
  );
  onSubmit("watch-form", ({ elements }) => {
    byId("watch-dialog").close();
    watcher.start(elements.agent.value, elements.from_here.checked);
  });
}
