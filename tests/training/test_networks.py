import numpy as np
import pytest
import torch

from scorpion_agents._networks.architecture import Architecture
from scorpion_agents._networks.forward import forward
from scorpion_agents._networks.modules import Network
from scorpion_agents._networks.nodes import LINKS, field
from scorpion_env import Game, Positions, Rules, observe, solve
from scorpion_env._game.card_graph import card_graphs
from scorpion_env._game.cards import card_name

WASP = Rules(any_card_fills_gap=True)
CARD = {card_name(card): card for card in range(52)}


def random_network(kind="graph", observation="cards", rules=None, width=12):
    torch.manual_seed(0)
    architecture = Architecture(kind, width, 3, observation, rules or Rules(), knots=True)
    network = Network(architecture)
    for name, weight in network.weights.items():
        if name.endswith(("bias", "head")):
            torch.nn.init.normal_(weight, std=0.5)
    return network


@pytest.mark.parametrize(
    ("kind", "observation", "rules"),
    [
        ("graph", "cards", Rules()),
        ("graph", "cards", WASP),
        ("graph-slots", "cards", Rules()),
        ("graph-slots", "cards", WASP),
        ("slots", "moves", Rules()),
        ("slots", "moves", WASP),
        ("mlp", "cards", WASP),
        ("mlp", "grid", Rules()),
    ],
)
def test_numpy_computes_what_torch_does(positions, kind, observation, rules):
    network = random_network(kind, observation, rules)
    _, observations, _ = positions(rules, kind=observation)
    played = forward(network.architecture, network.arrays(), observations)[:2]
    for ours, theirs in zip(played, network(torch.tensor(observations)), strict=True):
        assert ours.std() > 1e-3
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-4)


@pytest.mark.parametrize("width", [6, 17, 24, 50])
def test_the_compiled_layers_and_their_gradient_are_those_of_torch(positions, width):
    observations = torch.tensor(positions(WASP)[1][:70])
    found = []
    for dtype in torch.float32, torch.float64:  # Only the first is compiled.
        network = random_network(rules=WASP, width=width).to(dtype)
        logits, values = network(observations)
        (logits.sin().mean() + values.square().mean()).backward()
        found.append([logits, values, *(weight.grad for weight in network.parameters())])
    for compiled, exact in zip(*found, strict=True):
        assert (compiled - exact).abs().max() < 1e-3 * exact.abs().max()


@pytest.mark.parametrize("kind", ["graph", "graph-slots"])
def test_renaming_the_suits_only_renames_the_moves(positions, kind):
    network = random_network(kind)
    games, observations, _ = positions(Rules())
    swap = str.maketrans("CDHS", "DHSC")
    texts = [game.to_text().translate(swap).replace("Ctock", "Stock") for game in games]
    renamed = np.array([observe(Game.from_text(text)) for text in texts])
    logits, values, _ = forward(network.architecture, network.arrays(), observations)
    new_logits, new_values, _ = forward(network.architecture, network.arrays(), renamed)
    card = [4 * (old // 4) + (old + 1) % 4 for old in range(52)]
    gaps = [49 + 7 * (51 - card[king]) + column for king in (51, 50, 49, 48) for column in range(7)]
    np.testing.assert_allclose(new_logits[:, [*card[:48], 48, *gaps]], logits, atol=1e-4)
    np.testing.assert_allclose(new_values, values, atol=1e-4)


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_the_slot_network_scores_just_the_filled_slots_in_whatever_order(positions, rules):
    network = random_network("slots", "moves", rules)
    games, observations, _ = positions(rules, kind="moves")
    logits, values = forward(network.architecture, network.arrays(), observations)
    assert np.array_equal(logits != 0, Positions.from_games(games).slot_actions() >= 0)
    slots = observations[:, 5:].reshape(len(games), -1, 11)
    backwards = np.hstack([observations[:, :5], slots[:, ::-1].reshape(len(games), -1)])
    new_logits, new_values = forward(network.architecture, network.arrays(), backwards)
    np.testing.assert_allclose(new_logits[:, ::-1], logits, atol=1e-4)
    np.testing.assert_allclose(new_values, values, atol=1e-4)


def test_a_slots_logit_does_not_depend_on_the_rows_beside_it():
    network, seen = (
        random_network("slots", "moves"),
        Positions.from_deals(range(1, 701)).observe("moves"),
    )
    shape, arrays = network.architecture, network.arrays()
    apart = [forward(shape, arrays, rows)[0] for rows in np.split(seen, 100)]
    assert np.array_equal(np.concatenate(apart), forward(shape, arrays, seen)[0])


def test_beside_a_graph_each_slot_adds_to_the_logit_of_its_own_action(positions):
    both, (games, observations, _) = random_network("graph-slots"), positions(Rules())
    arrays, table = both.arrays(), Positions.from_games(games)
    arrays["card_head"][:] = arrays["table_head"][:] = 0
    logits = forward(both.architecture, arrays, observations)[0]
    alone = Architecture("slots", 32, 1, "moves", Rules())
    by_slot, actions = forward(alone, arrays, table.observe("moves"))[0], table.slot_actions()
    assert (actions > 48).any()
    by_action = np.take_along_axis(logits, actions, 1)
    np.testing.assert_allclose(by_action[actions >= 0], by_slot[actions >= 0], atol=1e-4)


def test_a_chain_is_the_series_of_ends_that_its_joins_uncover():
    nodes = card_graphs(observe(Game.from_deal(37))[None])[0]
    # TD takes 9D off 5D, 5D takes 4D off a face-down card.
    first, second = nodes[CARD["TD"]], nodes[CARD["5D"]]
    assert (first[field("next")], second[field("next")]) == (CARD["5D"], 52)
    assert first[field("chain")] == second[field("chain")]
    assert (second[field("hops_before")], first[field("hops_after")]) == (1, 1)
    assert second[field("from_end")] == first[field("to_turn")] == 1
    assert nodes[CARD["3D"], field("on_parent")] == nodes[CARD["4D"], field("holds_child")] == 1


def test_the_graph_marks_exactly_the_legal_joins(positions):
    _, observations, masks = positions(Rules())
    assert (card_graphs(observations)[:, :48, field("can_join")] == masks[:, :48]).all()


def test_any_numbers_give_a_graph_with_links_in_range():
    random = np.random.default_rng(0)
    values = np.array([-1e30, -1, 0, 1, 3, 7, 20, 51, 52, 255, 1e30, np.nan, np.inf])
    graphs = card_graphs(random.choice(values, (500, 832)))
    assert graphs[:, :, LINKS].max() == 52


def test_knots_are_counted_before_and_after_the_join_that_ties_them(positions):
    games, observations, _ = positions(Rules(), deals=range(120_001, 120_030))
    tied = 0
    for game, nodes in zip(games, card_graphs(observations), strict=True):
        for card in (action for action in game.legal_actions() if action < 48):
            after = game.copy()
            after.play(card)
            seen = card_graphs(observe(after)[None])[0]
            new = (seen[:, field("parent_above")] > nodes[:, field("parent_above")]).nonzero()[0]
            assert nodes[card, field("knots")] == len(new)
            assert nodes[new + 4, field("tied_by_join")].all()
            if nodes[card, field("no_cutter")]:
                assert not solve(after).winnable
            tied += len(new)
    assert tied > 50


def test_a_network_that_gains_layers_and_knots_starts_as_it_was(positions):
    small = Network(Architecture("graph", 12, 2, "cards", Rules()))
    large = random_network()
    assert large.architecture.can_start_from(small.architecture)
    assert not small.architecture.can_start_from(large.architecture)
    large.load_arrays(small.arrays())
    observations = torch.tensor(positions(Rules())[1])
    torch.testing.assert_close(large(observations), small(observations))


def test_the_gradient_is_the_same_on_any_number_of_cores(positions, monkeypatch):
    observations, found = torch.tensor(positions(Rules())[1][:150]), []
    assert len(observations) > 64
    for cores in 1, 3:
        monkeypatch.setattr("scorpion_env._support.threads.core_count", lambda n=cores: n)
        network = random_network()
        network(observations)[0].square().sum().backward()
        found.append(network.weights["mix"].grad)
    assert torch.equal(*found)
