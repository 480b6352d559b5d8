import json
import re
import signal
import socket
import subprocess
import sys
import threading
import urllib.request

import pytest
from click.testing import CliRunner
from waitress.server import BaseWSGIServer

from scorpion_agents._cli import main


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_it_serves_on_loopback_until_ctrl_c_and_keeps_the_game(tmp_path):
    command = [sys.executable, "-m", "scorpion_agents", "play", "--port=0", "--no-browser"]
    with subprocess.Popen(
        [*command, f"--data-dir={tmp_path}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell may ignore it.
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            headers = {"Content-Type": "application/json"}
            direct.open(
                urllib.request.Request(f"{url}api/games", b'{"deal": "37"}', headers)
            ).close()
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 0
    assert errors.endswith(f"Stopped. Games and statistics are in {tmp_path / 'play.json'}.\n")
    assert json.loads((tmp_path / "play.json").read_text())["games"][0]["deal"] == "37"


def test_it_binds_loopback_only_and_opens_the_browser(tmp_path, monkeypatch):
    opened, bound, called = [], [], threading.Event()

    def run(server):
        bound.append(server.socket.getsockname())
        called.wait(30)
        server.task_dispatcher.shutdown()
        server.close()

    monkeypatch.setattr("webbrowser.open", lambda url: (opened.append(url), called.set()))
    monkeypatch.setattr(BaseWSGIServer, "run", run)
    assert CliRunner().invoke(main, ["play", "--port=0", f"--data-dir={tmp_path}"]).exit_code == 0
    [(host, port)] = bound
    assert (host, opened) == ("127.0.0.1", [f"http://127.0.0.1:{port}/"])


def test_a_port_in_use_gets_a_clear_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["play", f"--port={port}", f"--data-dir={tmp_path}"])
    assert result.exit_code == 2
    assert f"port {port} is in use" in result.stderr
    assert "--port" in result.stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    result = CliRunner().invoke(main, ["play"])
    assert result.exit_code == 2
    assert "[play]" in result.stderr
