"""The server and its page, driven as a player would."""

import contextlib
import functools
import re
import threading
from dataclasses import asdict

from play.lines import gap_moves, king_has_a_choice, replay
from playwright.sync_api import expect
from waitress import wasyncore

from scorpion_agents._play.app import create_app
from scorpion_agents._play.games import Games
from scorpion_agents._play.hints import Adviser
from scorpion_agents._play.save_file import SaveFile
from scorpion_agents._play.server import open_server
from scorpion_env import Rules
from scorpion_env._game.cards import gap_move

# The page never sees how long a test took. To it, each press of a pointer or a key comes a second
# after the one before, or as many milliseconds as `Tab.pauses` has said.
PRESS_CLOCK = """{
  let now = 0;
  window.pauses = [];
  const stamp = (event) => {
    now += pauses.shift() ?? 1000;
    Object.defineProperty(event, "timeStamp", { value: now });
  };
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, stamp, { capture: true });
}"""


class Api:
    """The application without a socket."""

    def __init__(self, folder):
        self.file, self.adviser = SaveFile(folder), Adviser()
        self.games = Games(self.file)
        self.client = create_app(self.games, self.adviser).test_client()

    def get(self, path):
        return self._ok(self.client.get(f"/api/{path}"))

    def post(self, path, **body):
        return self._ok(self.client.post(f"/api/{path}", json=body))

    def start(self, deal=37, actions=(), rules=None, **body):
        game = self.post("games", deal=str(deal), rules=asdict(rules or Rules()), **body)
        return self.play(game, actions)

    def turn(self, game, what, **body):
        return self.post(f"games/{game['id']}/{what}", revision=game["revision"], **body)

    def play(self, game, actions, **body):
        for action in actions:
            game = self.turn(game, "play", action=action, **body)
        return game

    def tally(self, index=0):
        tally = self.get("session")["statistics"][index]
        return tally["played"], tally["won"], tally["streak"], tally["best_seconds"]

    @staticmethod
    def _ok(response):
        assert response.status_code == 200, response.text
        return response.json


class Server:
    """The real server, on a thread."""

    def __init__(self, folder):
        self.folder, self.port, self.adviser = folder, 0, Adviser()
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def start(self):
        self._stack = contextlib.ExitStack()
        opened = open_server(self.port, SaveFile(self.folder), self.adviser)
        self._server = self._stack.enter_context(opened)
        self.port = int(self._server.effective_port)
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def stop(self):
        self._server.task_dispatcher.shutdown()
        with contextlib.suppress(OSError):  # The loop may close the trigger as it is pulled.
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._server._map))
        self._thread.join()
        self._stack.close()


class Tab:
    """One page of the game."""

    def __init__(self, page, server, touch):
        self.page, self.server, self.touch = page, server, touch
        self.message = page.locator("#message")

    def prepare(self, deal, actions, rules=None):
        """Play a game on the server, as another browser would."""
        self._post("games", deal=str(deal), rules=asdict(rules or Rules()))
        self.play_on(actions)

    def play_on(self, actions):
        """Play on in the latest game, as another browser would."""
        path = f"games/{self.session()['games'][0]['id']}"
        first = self._post(f"{path}/resume")["revision"]
        for revision, action in enumerate(actions, first):
            self._post(f"{path}/play", revision=revision, action=action)

    def open(self, deal=None, actions=(), rules=None):
        """Follow a link to `deal`, in which `actions` have been played before."""
        options = asdict(rules or Rules())
        if actions:
            self.prepare(deal, actions, rules)
        flags = "".join(f"&{key}=1" for key, chosen in options.items() if chosen)
        self.page.goto(self.server.url + (f"?deal={deal}{flags}" if deal else ""))
        expect(self.page.locator("#table .card").first).to_be_attached()
        return self

    def card(self, card):
        return self.page.locator(f'[data-card="{card}"]')

    def gap(self, column):
        return self.page.get_by_role("button", name=f"Column {column + 1}, empty")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tap(self, element):
        """Tap near the top, which is all that shows of a covered card."""
        (element.tap if self.touch else element.click)(position={"x": 14, "y": 7})

    def tap_action(self, game, action):
        """Play `action` by taps, and in `game` too."""
        card, column = gap_move(action) if action > 48 else (action, None)
        self.tap(self.page.locator("#stock") if action == 48 else self.card(card))
        if column is not None and king_has_a_choice(game):
            self.tap(self.gap(column))
        elif column is not None:  # The gaps are all alike, and the page takes the first.
            action += gap_moves(game)[card][0] - column
        game.play(action)
        self.expect_moves(game.moves)

    def drag(self, element, target):
        start, end = element.bounding_box(), target.bounding_box()
        dx, dy = end["x"] - start["x"], end["y"] + 30 - start["y"]
        self.drag_by(element, [(dx * step / 4, dy * step / 4) for step in range(1, 5)])

    def drag_by(self, element, offsets, grip=20):
        """Take a card `grip` px along its top, carry it through `offsets`, and let go."""
        x, y = _grip(element, grip)
        path = [(x + dx, y + dy) for dx, dy in offsets]
        if self.touch:
            moves = [("touchMove", [point]) for point in path]
            for kind, points in [("touchStart", [(x, y)]), *moves, ("touchEnd", [])]:
                self._touch(kind, points)
            return
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        for point in path:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def pauses(self, *milliseconds):
        """Set the times between the next presses, each from the one before."""
        self.page.evaluate("(times) => { window.pauses = times; }", milliseconds)

    def middle(self, element):
        """The middle of what shows of a card, or of a button, once all cards have come to rest."""
        return tuple(element.evaluate(_MIDDLE))

    def tap_at(self, x, y):
        (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(x, y)

    def double_tap(self, element, between, pause=150, astray=0):
        """Tap twice, `pause` ms apart and the second time `astray` px lower; call `between`."""
        x, y = _grip(element)
        self.pauses(1000, pause)
        self.tap_at(x, y)
        between()
        self.tap_at(x, y + astray)

    def freeze_glides(self):
        """From now on, each card that is set gliding hangs in the air just after its start."""
        self.page.evaluate("""() => {
          for (const glide of document.getAnimations()) glide.finish();
          window.table.addEventListener("drawn", () => {
            for (const glide of window.table.getAnimations({ subtree: true })) {
              glide.pause();
              glide.currentTime = 10;
            }
          });
        }""")

    def watch(self, agent, from_here=False):
        self.button("Watch").click()
        self.page.get_by_role("radio", name=re.compile(f"^{agent}")).check()
        if from_here:
            self.page.get_by_label("Start from my position").check()
        self.button("Start watching").click()

    def set(self, label, chosen=True):
        self.button("Settings").click()
        with self.page.expect_response("**/api/settings"):
            self.page.get_by_label(label).set_checked(chosen)
        self.page.keyboard.press("Escape")

    def choose_deal(self, text):
        self.button("Choose or share a deal").click()
        self.page.get_by_label("Deal number").fill(text)
        self.page.keyboard.press("Enter")

    def session(self):
        return self.page.request.get(f"{self.server.url}api/session").json()

    def statistics(self, rules_name="Standard rules"):
        self.button("Statistics").click()
        expect(self.page.get_by_role("dialog")).to_be_visible()
        heading = self.page.get_by_role("rowheader", name=rules_name, exact=True)
        cells = self.page.get_by_role("row").filter(has=heading).locator("td").all_inner_texts()
        self.page.keyboard.press("Escape")
        return cells

    def expect_only(self, deal, actions, rules=None):
        """No other move was made. Requests go in order, so after an undo none is on its way."""
        self.page.keyboard.press("u")
        self.expect_words("Took back 1 move." if actions else "There is no move to undo.")
        self.expect_position(replay(deal, actions[:-1], rules))

    def expect_moves(self, moves):
        expect(self.page.locator("#moves")).to_have_text(str(moves))

    def expect_words(self, words):
        """The page puts an invisible mark after each suit sign."""
        marked = words.translate({ord(sign): f"{sign}\ufe0e" for sign in "♣♦♥♠"})
        expect(self.message).to_contain_text(marked)

    def expect_position(self, game):
        """The cards on the screen, read by where they lie, are those of `game`."""
        self.expect_moves(game.moves)
        shown = self.page.evaluate(_READ_COLUMNS)
        assert shown == [
            [None] * down + list(cards[down:])
            for cards, down in zip(game.columns, game.face_down, strict=True)
        ]

    @functools.cached_property
    def _finger(self):
        return self.page.context.new_cdp_session(self.page)

    def _touch(self, kind, points):
        touches = [{"x": x, "y": y} for x, y in points]
        self._finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def _post(self, path, **body):
        response = self.page.request.post(f"{self.server.url}api/{path}", data=body)
        assert response.ok, response.text()
        return response.json()


def _grip(element, along=20):
    box = element.bounding_box()
    return box["x"] + along, box["y"] + 7


_MIDDLE = """(element) => {
  const box = element.getBoundingClientRect();
  if (!element.dataset.place) return [box.x + box.width / 2, box.y + box.height / 2];
  const table = window.table.getBoundingClientRect();
  const place = new DOMMatrix(element.dataset.place);
  const covered = !element.ariaLabel.endsWith("at the end");
  const { style } = element;
  const shown = parseFloat(covered ? style.getPropertyValue("--strip") : style.height);
  return [table.x + place.e + element.offsetWidth / 2, table.y + place.f + shown / 2];
}"""

_READ_COLUMNS = """() => {
  for (const animation of document.getAnimations()) animation.finish();
  const box = (element) => element.getBoundingClientRect();
  const cards = [...document.querySelectorAll(".card")].sort((a, b) => box(a).y - box(b).y);
  return [...document.querySelectorAll("[data-column] > .slot")].map((gap) => cards
    .filter((card) => box(card).x === box(gap).x && box(card).y >= box(gap).y)
    .map((card) => card.dataset.card ? Number(card.dataset.card) : null));
}"""
