"""The package as users get it: from a wheel or a git URL, in a new environment, elsewhere."""

import json
import os
import re
import subprocess
import urllib.request
import venv
from pathlib import Path

import pytest

from scorpion_env import __version__

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_commands_work_without_and_with_the_extras(source, tmp_path):
    """Installs the last commit, so commit before you run this."""
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")

    def run(command, *more, status=0):
        program, *arguments = command.split()
        # As in a slim container, the product finds no program but its own: no pgrep, say.
        variables = os.environ | ({"PATH": str(programs)} if program == "scorpion" else {})
        settings = {"cwd": tmp_path, "env": variables, "timeout": 900, "text": True}
        command = [programs / program, *arguments, *more]
        done = subprocess.run(command, capture_output=True, **settings)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    def win_rates(agents):
        command = f"scorpion evaluate {agents} --deals 20 --split validation --workers 2 --json"
        results = json.loads(run(command))
        return {agent["name"]: agent["win_rate"] for agent in results["agents"]}

    url = "git+" + ROOT.as_uri().replace("///", "//localhost/", 1)  # Older pips want a host.
    if source == "wheel":
        run("pip wheel --no-deps", url)
        url = next(tmp_path.glob("*.whl")).as_uri()
    pins = ("-c", ROOT / "constraints.txt")

    run("pip install", *pins, f"scorpion-env @ {url}")
    assert not {"torch", "pytest"} & set(run("pip list").split())
    assert __version__ in run("scorpion --version")
    assert json.loads(run("scorpion solve 37 --json"))["winnable"] is True
    assert json.loads(run("scorpion census 1 100 --check --json"))["winnable"] == 11
    rates = win_rates("random greedy search")
    assert rates["random"] < rates["search"] < rates["solver"] == 1
    shards = json.loads(run("scorpion census 1 100 --shard-size 25 --workers 2 --json"))
    assert shards["winnable"] == 11
    assert "[train]" in run("scorpion train quickstart", status=2)
    assert "[play]" in run("scorpion play --no-browser", status=2)

    run("pip install", *pins, f"scorpion-env[train,play] @ {url}")
    run("scorpion train quickstart --set steps=4096 --set validation.deals=20")
    assert win_rates("runs/quickstart network")["network"] > rates["random"]
    run("python -c", "from scorpion_agents.nn import CardGraph; CardGraph.pretrained()")
    command = [programs / "scorpion", "play", "--no-browser", "--port", "0", "--data-dir", "saves"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **output) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            address = next(filter(None, found))[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<title>Scorpion" in direct.open(address, timeout=120).read()
            assert b"import" in direct.open(f"{address}/static/main.js", timeout=120).read()
        finally:
            server.terminate()
