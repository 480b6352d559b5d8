"""Our own PPO, and the slot networks."""

import re
import runpy
import shutil

import numpy as np
import pytest
import torch

from scorpion_agents import evaluate, load_agent, read_curves, train
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_agents._training.algorithms import native_ppo
from scorpion_agents.nn import Muon
from scorpion_env import Positions

SMALL = {"steps": 512, "env.games": 16, "ppo.batch_size": 128, "validation.deals": 4}


def test_a_users_copy_of_the_file_trains_the_same_weights(tmp_path):
    copied = shutil.copy(native_ppo.__file__, tmp_path / "mine.py")
    assert not re.search(r"\._[a-z]|from \.", copied.read_text(encoding="utf-8"))
    mine = runpy.run_path(copied)["native_ppo"]
    ours, theirs = (
        RunFolder(train("quickstart", tmp_path / name, overrides=SMALL, algorithm=code).folder)
        for name, code in [("ours", None), ("theirs", mine)]
    )
    np.testing.assert_equal(ours.final_weights().arrays, theirs.final_weights().arrays)


@pytest.mark.parametrize(
    "overrides",
    [
        {"network.kind": "mlp", "env.observation": "grid"},
        {"network.kind": "mlp", "env.observation": "compact", "ppo.muon": True},
        {"network.kind": "graph-slots", "env.observation": "cards", "ppo.muon": True},
        {"network.layers": 2, "env.reveal_hidden": True, "env.any_card_fills_gap": True},
    ],
    ids=str,
)
def test_it_trains_and_resumes_any_network_on_any_observation(tmp_path, overrides):
    train("quickstart", tmp_path, overrides=SMALL | {"network.width": 6} | overrides)
    before = RunFolder(tmp_path).final_weights().arrays
    train(tmp_path, overrides={"steps": 1024}, resume=True)
    after = load_agent(tmp_path, weights="final").weights.arrays
    fixed = {name for name in before if np.array_equal(before[name], after[name])}
    assert fixed <= {".labelled", "scale", "mix"} and "embed" not in fixed
    assert read_curves(tmp_path)["steps"][-1] == 1024


def test_a_diverged_run_says_so_and_keeps_its_checkpoint(tmp_path):
    class Exploding(torch.nn.Linear):
        calls = 0

        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], action_space.n + 1)

        def forward(self, observations):
            self.calls += torch.is_grad_enabled()
            outputs = super().forward(observations) * (1 if self.calls < 4 else torch.inf)
            return outputs[:, 1:], outputs[:, 0]

    with pytest.raises(ValueError, match="training diverged at step 512"):
        train("quickstart", tmp_path, overrides=SMALL | {"checkpoint_every": 1}, network=Exploding)
    assert RunFolder(tmp_path).checkpoint().steps == 256


def test_sampling_follows_the_policy_and_never_leaves_the_mask():
    torch.manual_seed(0)
    logits = torch.tensor([9.0, 0, 9, np.log(3), 9]).repeat(20_000, 1)
    masks = torch.tensor([False, True, False, True, False])
    drawn = native_ppo.sample(native_ppo.masked_log_policy(logits, masks)).bincount(minlength=5)
    assert not drawn[~masks].any()
    assert drawn[1].item() / 20_000 == pytest.approx(0.25, abs=0.01)


def test_advantages_at_lambda_1_are_the_discounted_returns_less_the_values():
    rewards, ended = torch.tensor([[0.0], [1], [0], [2]]), torch.tensor([[0], [1], [0], [0]]).bool()
    values = torch.tensor([[0.3], [0.1], [0.7], [0.2], [4]])
    rollout = native_ppo.Rollout(None, None, None, None, rewards, ended, values)
    advantages = native_ppo.estimate_advantages(rollout, gamma=0.5, gae_lambda=1)
    torch.testing.assert_close(advantages + values[:-1], torch.tensor([[0.5], [1], [2], [4]]))


@pytest.mark.parametrize("shape", [(3, 40, 16), (3, 16, 40)])
def test_muon_steps_are_nearly_orthogonal(shape):
    torch.manual_seed(0)
    stack = torch.zeros(shape, requires_grad=True)
    stack.grad = torch.randn(shape) * torch.tensor([1e-3, 1, 1e3]).view(3, 1, 1)
    Muon([stack], lr=1 / (0.2 * 40**0.5)).step()
    sizes = torch.linalg.svdvals(stack.detach())
    assert 0.6 < sizes.min() < sizes.max() < 1.3
    assert (torch.cosine_similarity(stack.flatten(1), -stack.grad.flatten(1)) > 0.9).all()


def test_a_run_of_the_slot_network_plays_as_it_validated_and_from_cards(tmp_path):
    result = train("quickstart", tmp_path, overrides=SMALL | {"validation.deals": 300})
    played = evaluate(tmp_path, deals=300, split="validation", solver=False, workers=1)
    assert played.agents[0].win_rate == result.mean
    agent, games = load_agent(tmp_path), Positions.from_deals(range(1, 30))
    slots = games.slot_actions()
    by_slot = slots[np.arange(len(games)), agent.act(games.observe("moves"), slots >= 0)]
    assert agent.act(games.observe(), games.masks()).tolist() == by_slot.tolist()
