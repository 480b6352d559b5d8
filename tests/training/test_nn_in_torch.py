"""`CardGraph` under torch's own tools. The judge is the same network in float64, uncompiled."""

import copy
import tracemalloc

import gymnasium as gym
import pytest
import torch
from torch import func
from torch.autograd import forward_ad
from torch.utils.checkpoint import checkpoint

from scorpion_agents.nn import CardGraph, action_logits
from scorpion_env import Rules

ENV = gym.make("Scorpion-v0")


class OwnHeads(torch.nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body, self.head = body, torch.nn.Linear(10, 3)

    def forward(self, observations):
        scores = self.head(self.body.features(observations))
        values = scores.mean((1, 2))
        return action_logits(scores, values, observations, ENV.action_space), values


@pytest.fixture(scope="module")
def observations(positions):
    return torch.tensor(positions(Rules())[1][::9][:8])


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = CardGraph(ENV.observation_space, ENV.action_space, width=10, layers=2)
    for name in "card_head", "table_head":
        torch.nn.init.normal_(network.weights[name], std=0.5)
    return network


def loss_of(outputs):
    return outputs[0].sin().mean() + outputs[1].square().mean()


def gradient(network, observations):
    return torch.autograd.grad(loss_of(network(observations)), list(network.parameters()))


def assert_close(found, exact):
    found, exact = (torch.cat([part.flatten() for part in parts]) for parts in (found, exact))
    assert exact.norm() > 0 and (found - exact).norm() < 1e-3 * exact.norm()


@pytest.mark.parametrize("frozen", [(), ("embed", "mix")])
def test_a_fisher_vector_product_is_right(network, observations, frozen):
    def product(network):
        for name in frozen:
            network.weights[name].requires_grad_(False)
        weights = [weight for weight in network.parameters() if weight.requires_grad]
        log_policy = network(observations)[0].log_softmax(1)
        divergence = (log_policy.detach().exp() * (log_policy.detach() - log_policy)).sum()
        slopes = torch.autograd.grad(divergence, weights, create_graph=True)
        along = sum((s * w.detach().cos()).sum() for s, w in zip(slopes, weights, strict=True))
        return torch.autograd.grad(along, weights)

    assert_close(product(network), product(copy.deepcopy(network).double()))


def test_a_loss_that_is_kept_after_backward_holds_no_activations(network, observations):
    def loss():
        value = loss_of(network(observations.repeat(4, 1)))
        value.backward()
        return value

    loss()
    tracemalloc.start()  # It sees NumPy's memory, of which the activations are.
    kept = [loss() for _ in range(5)]
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(kept) == 5 and peak > 1_000_000 and held < 100_000


def test_a_retained_graph_gives_its_gradient_again_after_the_weights_have_changed(
    network, observations
):
    loss, embed = network.features(observations).sin().sum(), network.weights["embed"]
    first = torch.autograd.grad(loss, embed, retain_graph=True)
    with torch.no_grad():
        embed += 1
    assert torch.equal(*first, *torch.autograd.grad(loss, embed))


def test_torch_func_gives_gradients_and_gradients_for_each_sample(network, observations):
    def loss(weights, rows):
        return loss_of(func.functional_call(network, weights, rows))

    weights = dict(network.named_parameters())
    assert_close(func.grad(loss)(weights, observations).values(), gradient(network, observations))
    each = func.vmap(func.grad(loss), (None, 0))(weights, observations[:, None])
    assert_close([part[3] for part in each.values()], gradient(network, observations[3:4]))


def test_vmap_runs_an_ensemble(network, observations):
    networks = [network, CardGraph(ENV.observation_space, ENV.action_space, width=10, layers=2)]
    states = func.stack_module_state(networks)
    outputs = func.vmap(lambda *state: func.functional_call(network, state, observations))(*states)
    for index, member in enumerate(networks):
        assert_close([part[index] for part in outputs], member(observations))


def test_forward_mode_and_batched_gradients_give_the_jacobian(network, observations):
    def values(embed):
        return func.functional_call(network, {"weights.embed": embed}, observations)[1]

    embed = network.weights["embed"].detach()
    jacobian = torch.autograd.functional.jacobian(values, embed)
    assert_close(torch.autograd.functional.jacobian(values, embed, vectorize=True), jacobian)
    with forward_ad.dual_level():
        dual = values(forward_ad.make_dual(embed, torch.ones_like(embed)))
        assert_close(forward_ad.unpack_dual(dual).tangent, jacobian.sum((1, 2)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:torch.tensor results are")
@pytest.mark.parametrize("wrap", [lambda network: network, OwnHeads], ids=["alone", "own heads"])
@pytest.mark.parametrize("tool", ["trace", pytest.param("export", marks=pytest.mark.slow)])
def test_a_recorded_network_plays_other_positions(network, observations, tool, wrap, tmp_path):
    network, example, path = wrap(network), observations[:3], str(tmp_path / "network.pt2")
    if tool == "trace":
        torch.jit.save(torch.jit.trace(network, example), path)
        recorded = torch.jit.load(path)
    else:
        shapes = ({0: torch.export.Dim("games", max=10_000)},)
        exported = torch.export.export(network, (example,), dynamic_shapes=shapes, strict=False)
        torch.export.save(exported, path)
        recorded = torch.export.load(path).module()
    assert_close(recorded(observations[3:]), network(observations[3:]))
    # The TorchScript of older versions names the operator that failed, and drops its message.
    cause = "were they scaled" if torch.__version__ >= "2.13" else "were they scaled|card_graphs"
    with pytest.raises((ValueError, RuntimeError), match=cause):
        recorded(observations / 2)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_observations_may_be_floats_of_any_precision(network, observations, dtype):
    assert torch.equal(network(observations.to(dtype))[0], network(observations)[0])


def test_a_network_in_bfloat16_or_under_autocast_is_near_that_in_float32(network, observations):
    exact = network(observations)[0]
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.allclose(network(observations)[0], exact)
    coarse = network.bfloat16()(observations.bfloat16())[0]
    assert coarse.dtype == torch.bfloat16 and (coarse - exact).norm() < 0.05 * exact.norm()


def test_features_can_be_viewed(network, observations):
    assert network.features(observations).view(8, -1).shape == (8, 520)


def test_checkpointing_gives_the_same_gradient(network, observations):
    def recomputed(rows):
        return checkpoint(network, rows, use_reentrant=False)

    found = torch.autograd.grad(loss_of(recomputed(observations)), list(network.parameters()))
    assert_close(found, gradient(network, observations))


@pytest.mark.slow
def test_torch_compile_takes_it_as_one_graph(network, observations):
    compiled = torch.compile(network, backend="aot_eager", fullgraph=True)
    assert_close(gradient(compiled, observations), gradient(network, observations))
