"""Runs jobs locally and on a two-node Ray cluster, in the namespace that test_ray.py makes."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import ray
from ray.cluster_utils import Cluster

from scorpion_agents import evaluate

NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
CENSUS = ["census", "1", "600000", "--shard-size", "15000", "--check"]
EVALUATE = ["evaluate", "random", "greedy", "--deals", "100", "--split", "validation"]


def start(*arguments):
    command = [sys.executable, "-m", "scorpion_agents", *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def figures(process):
    """What the command printed, less its timings."""
    output, _ = process.communicate()
    assert process.returncode == 0
    return json.loads(output, object_hook=lambda d: {k: d[k] for k in d if "seconds" not in k})


def running_a_shard(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    try:
        return any("ray::_run" in child.cmdline() for child in raylet.children(recursive=True))
    except psutil.NoSuchProcess:
        return False


def error_of(agent, address):
    try:
        evaluate(agent, deals=20, split="validation", solver=False, ray=address)
    except (ValueError, ZeroDivisionError) as error:
        return f"{type(error).__name__}: {error}"


class Counting:
    def __init__(self):
        self.counts = np.zeros(100_000)

    def act(self, observations, masks):
        self.counts[: len(masks)] += 1
        return masks.argmax(axis=1)


def nodes_alive():
    """Ray takes some seconds to give a killed node up."""
    for _ in range(120):
        if not all(alive := sorted(node["Alive"] for node in ray.nodes())):
            break
        time.sleep(0.5)
    return alive


def main(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through test_ray.py"
    socket.sethostname("localhost")
    subprocess.run(["mount", "--bind", "/dev/null", "/etc/resolv.conf"], check=True)  # no DNS
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    local = {"census": figures(start(*CENSUS)), "evaluate": figures(start(*EVALUATE))}

    cluster = Cluster()
    cluster.add_node(include_dashboard=False, **NODE)
    second = cluster.add_node(**NODE)
    remote = {"evaluate": figures(start(*EVALUATE, "--ray", cluster.address))}

    def shards():
        return len(list(folder.glob("census/shard-*.json")))

    census = start(*CENSUS, "--ray", cluster.address, "--shards", folder / "census")
    while census.poll() is None and not (shards() >= 4 and running_a_shard(second)):
        time.sleep(0.02)
    cluster.remove_node(second, allow_graceful=False)
    report = {"shards_when_stopped": shards()}
    remote["census"] = figures(census)

    ray.init(cluster.address)
    report |= {job: {"local": local[job], "cluster": remote[job]} for job in local}
    report["shards"] = shards()
    report["error_of_a_bad_agent"] = error_of(lambda o, mask: mask.argmin(), cluster.address)
    report["error_of_a_faulty_agent"] = error_of(lambda o, mask: 1 // 0, cluster.address)
    report["error_of_an_agent_that_writes"] = error_of(Counting(), cluster.address)
    report["nodes_alive"] = nodes_alive()
    (folder / "report.json").write_text(json.dumps(report))
    ray.shutdown()
    cluster.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
