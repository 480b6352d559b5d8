// The dialogs: choosing a game and sharing it, statistics, settings, and whom to watch.

import { readLink, request } from "./api.js";
import { button, byId, count, html } from "./dom.js";
import { formatTime } from "./game.js";
import { say, warn } from "./panel.js";

const ONLY_THE_DEAL = "This is the deal of that position, whose text does not hold its moves.";

const settingBoxes = () => byId("settings-dialog").querySelectorAll("input");

export function applySettings(settings) {
  for (const box of settingBoxes()) box.checked = settings[box.name];
  byId("timer").hidden = !settings.show_timer;
  document.body.classList.toggle("four-colours", settings.four_colours);
}

function statisticsRow({ name, played, won, streak, best_streak: best, best_seconds: seconds }) {
  const share = played ? [" ", html("small", {}, `(${Math.round((100 * won) / played)}%)`)] : [];
  const time = seconds === null ? "–" : formatTime(seconds);
  const figures = [played, html("span", {}, won, ...share), streak, best, time];
  const cells = figures.map((figure) => html("td", {}, figure));
  return html("tr", {}, html("th", { scope: "row" }, name), ...cells);
}

/** Fetch what another tab may have changed. */
async function refreshSession() {
  const { settings, statistics } = await request("session");
  applySettings(settings);
  byId("statistics").replaceChildren(...statistics.map(statisticsRow));
}

/** List games to go back to. `resume` gets the id of the one that is picked. */
function listUnfinished(games, resume) {
  const rows = games.map(({ id, deal, rules_name: rules, moves, seconds }) => {
    const state = moves ? `${count(moves, "move")} in ${formatTime(seconds)}` : "at the start";
    const about = html("small", {}, `${rules} · ${state}`);
    return button({}, () => resume(id), `Deal ${deal} `, about);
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
    const others = games.filter((game) => game.wanted && game.id !== player.game.state.id);
    listUnfinished(others, (id) => choose(() => player.resume(id)));
  }

  const prepare = {
    "deal-dialog": prepareDealDialog,
    "settings-dialog": refreshSession,
    "statistics-dialog": refreshSession,
  };
  for (const control of document.querySelectorAll("[data-opens]")) {
    control.addEventListener("click", async () => {
      try {
        await prepare[control.dataset.opens]?.();
        byId(control.dataset.opens).showModal();
      } catch (error) {
        say(error.message);
      }
    });
  }
  for (const control of document.querySelectorAll("[data-copies]")) {
    control.addEventListener("click", () => copy(byId(control.dataset.copies)));
  }
  for (const dialog of document.querySelectorAll("dialog")) closeOnClickOutside(dialog);
  for (const box of settingBoxes()) box.addEventListener("change", () => changeSetting(box));

  async function followTyped() {
    const typed = byId("deal-input").value;
    await player.follow(await readLink(typed));
    const [pasted, shown] = [typed, player.position.text].map((text) => text.replace(/\s/g, ""));
    if (/stock:/i.test(pasted) && pasted !== shown) say(ONLY_THE_DEAL);
  }

  onSubmit("deal-form", () => choose(followTyped));
  onSubmit("watch-form", ({ elements }) => {
    byId("watch-dialog").close();
    watcher.start(elements.agent.value, elements.from_here.checked);
  });
}
