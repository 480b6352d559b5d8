import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from scorpion_agents._jobs.cluster import _check_address, _connect

# The cluster gets a network with nothing but loopback, and its processes end with the test's.
ISOLATED = ["unshare", "--map-root-user", "--net", "--uts", "--pid", "--kill-child", "--mount-proc"]


@pytest.mark.parametrize("address", ["", "local", "head", "head:port", "head:99999", "ray://"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(ValueError, match="a Ray address is HOST:PORT"):
        _check_address(address)


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ValueError, match=r"no Ray cluster answers at 127\.0\.0\.1"):
            _check_address(f"127.0.0.1:{reserved.getsockname()[1]}")


def test_a_machine_that_is_no_node_is_told_of_the_client_server():
    def init(address, **options):  # What Ray does when no node runs on this machine.
        raise ConnectionError(f"Failed to connect to Ray cluster at {address}")

    with pytest.raises(ConnectionError, match=r"only on a node.*ray://HOST:10001"):
        _connect(SimpleNamespace(init=init), "head:6379")


@pytest.mark.ecosystem
def test_two_nodes_give_the_local_result_though_one_is_stopped_midway(tmp_path):
    pytest.importorskip("ray")
    script = Path(__file__).with_name("two_nodes.py")
    # Without a cluster's config in the home folder, Ray would ask which cloud it is in.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Use loopback, and look for no other address.
    }
    subprocess.run(
        [*ISOLATED, sys.executable, script, tmp_path], env=environment, check=True, timeout=900
    )
    report = json.loads((tmp_path / "report.json").read_text())

    assert 0 < report["shards_when_stopped"] < report["shards"]
    assert report["nodes_alive"] == [False, True]
    for job in "census", "evaluate":
        assert report[job]["cluster"] == report[job]["local"]
    assert report["census"]["cluster"]["table"]["confirmed"] == report["census"]["local"]["deals"]
    assert "the mask does not allow it" in report["error_of_a_bad_agent"]
    assert report["error_of_a_faulty_agent"].startswith("ZeroDivisionError")
    assert report["error_of_an_agent_that_writes"] is None
