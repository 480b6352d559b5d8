"""Training on a stand-in for a GPU, which refuses what a GPU refuses and computes on the CPU."""

import contextlib
import random
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from scorpion_agents import load_agent, read_curves, train
from scorpion_agents._agents.adapters import as_agent
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_env import Positions

CUDA = torch.device("cuda", 0)
PROPERTIES = {"device": CUDA, "is_cuda": True, "is_cpu": False}


def tensors(value):
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from tensors(item)


def is_there(tensor):
    return getattr(tensor.untyped_storage(), "is_there", False)


def put_there(result):
    for tensor in tensors(result):
        tensor.untyped_storage().is_there = True
    return result


class StandIn(TorchFunctionMode):
    """Marks the memory of tensors sent to `cuda`, and of all that is computed from them."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords, name = dict(keywords or {}), function.__name__
        inputs = list(tensors([arguments, list(keywords.values())]))
        there = [is_there(tensor) for tensor in inputs]
        if name == "__get__" and there[0] and function.__self__.__name__ in PROPERTIES:
            return PROPERTIES[function.__self__.__name__]
        if name in ("numpy", "__array__") and there[0]:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name in ("to", "cpu"):
            return self.move(name, *arguments, **keywords)
        if name != "_parse_to" and (device := keywords.pop("device", None)) is not None:
            result = function(*arguments, **keywords)
            return self.move("to", result, device)
        free = name in ("copy_", "__set__", "_has_compatible_shallow_copy_type", "backward")
        if name in ("__getitem__", "__setitem__") and there[0]:  # Indices may be on the CPU.
            inputs = list(tensors(arguments[2:]))
        if any(there) and not free and any(t.ndim and not is_there(t) for t in inputs):
            raise RuntimeError(f"{name}: expected all tensors to be on the same device")
        result = function(*arguments, **keywords)
        return put_there(result) if any(there) and name != "copy_" else result

    def move(self, name, tensor, *arguments, **keywords):
        given = [*arguments, *keywords.values()] if name == "to" else ["cpu"]
        wanted, dtype = is_there(tensor), tensor.dtype
        for value in given:
            if isinstance(value, torch.Tensor):
                wanted, dtype = is_there(value), value.dtype
            elif isinstance(value, str | torch.device):
                wanted = torch.device(value).type == "cuda"
            elif isinstance(value, torch.dtype):
                dtype = value
        result = tensor.to(dtype, copy=wanted != is_there(tensor) or keywords.get("copy", False))
        return put_there(result) if wanted else result


@pytest.fixture
def gpu(monkeypatch):
    answers = {"is_available": True, "device_count": 1, "get_device_name": "stand-in"}
    answers |= {"get_rng_state": None, "set_rng_state": None, "is_bf16_supported": True}
    answers |= {"is_current_stream_capturing": False}  # A CUDA build of torch asks its driver.
    answers |= {"device": contextlib.nullcontext()}
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    with StandIn():
        yield


def test_the_stand_in_refuses_what_a_gpu_does(gpu):
    here, there = torch.ones(2), torch.nn.Linear(2, 2).to("cuda")
    with pytest.raises(RuntimeError, match="same device"):
        there(here)
    outputs = there(here.to("cuda")).detach() * torch.tensor(2.0)
    assert outputs.device.type == "cuda"
    for convert in (outputs.numpy, lambda: np.asarray(outputs[:1])):
        with pytest.raises(TypeError, match="can't convert cuda"):
            convert()
    assert outputs.cpu().numpy().shape == (2,)


class Own(torch.nn.Sequential):
    def __init__(self, observation_space, action_space):
        outputs = action_space.n + 1
        layers = torch.nn.Linear(observation_space.shape[0], outputs), torch.nn.LayerNorm(outputs)
        super().__init__(*layers)

    def forward(self, observations):
        outputs = super().forward(observations)
        return outputs[:, 1:], outputs[:, 0]


def trains_and_resumes(config, out, overrides, **code):
    overrides = overrides | {"device": "auto", "steps": 128, "validation.deals": 2}
    train(config, out, overrides=overrides, **code)
    assert RunFolder(out).record()["device"] == "cuda (stand-in)"
    before = RunFolder(out).checkpoint()
    train(out, overrides={"steps": before.steps + 128}, resume=True, **code)
    after = RunFolder(out).checkpoint()
    assert any((before.state[k] != after.state[k]).any() for k in before.state if "network/" in k)
    assert np.isfinite(read_curves(out)["validation_win_rate"][-1])
    load_agent(out, weights="final", network=code.get("network"))


@pytest.mark.parametrize("network", ["graph-slots", "mlp", "own"])
@pytest.mark.parametrize("algorithm", ["native-ppo", "ppo", "dqn", "teacher", "reinforce"])
def test_each_algorithm_trains_validates_and_resumes(
    gpu, tiny_config, tmp_path, algorithm, network
):
    overrides, code = (
        ({}, {"network": Own}) if network == "own" else ({"network.kind": network}, {})
    )
    trains_and_resumes(tiny_config(algorithm), tmp_path, overrides, **code)


def test_a_random_network_gets_new_noise_on_the_gpu_at_each_step_and_for_each_seed(
    gpu, monkeypatch
):
    generator, noise = random.Random(), []  # the GPU's own generator
    monkeypatch.setattr(torch.cuda, "manual_seed", generator.seed)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda *_: generator.getstate())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, *_: generator.setstate(state))

    class Noisy(Own):
        def forward(self, observations):
            noise.append(generator.random())
            return super().forward(observations)

    env, games = gym.make("Scorpion-v0"), Positions.from_deals([37])
    agent = as_agent(Noisy(env.observation_space, env.action_space).to("cuda"))
    noise.clear()
    before = generator.getstate()
    for seed in (1, 2, 1):
        agent.reseed(seed)
        for _ in range(2):
            agent.scores(games.observe(), games.masks())
    assert len(set(noise[:4])) == 4 and noise[4:] == noise[:2]
    assert generator.getstate() == before


def test_wasps_value_does_too(gpu, tmp_path):
    trains_and_resumes("wasp-value", tmp_path, {"env.games": 15})


def test_the_alphazero_example_does_too(gpu, tmp_path):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "alphazero.py")
    small = {"seeds": None, "env.games": 16, "settings.updates": 1, "settings.simulations": 2}
    trains_and_resumes(example["CONFIG"], tmp_path, small, algorithm=example["alphazero"])
