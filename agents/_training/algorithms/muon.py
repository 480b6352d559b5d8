"""An optimiser for the graph network: Muon for its stacks of matrices, AdamW for the rest."""

import torch
from torch import Tensor, nn

from ..._networks.modules import Network

MOMENTUM = 0.95
WEIGHT_DECAY = 0.03
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's steps, over its learning rate


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's step made nearly orthogonal.

    Unlike torch's own it takes a whole stack of layers at once, which is what makes it cheap for
    matrices this small.
    """

    def __init__(self, stacks: list[Tensor]) -> None:
        super().__init__(stacks, {"lr": 0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for stack in group["params"]:
                state = self.state[stack]
                if not state:
                    state["momentum"] = torch.zeros_like(stack)
                momentum = state["momentum"].lerp_(stack.grad, 1 - MOMENTUM)
                direction = _orthogonalised(stack.grad.lerp(momentum, MOMENTUM))
                size = _ADAM_STEP_SIZE * max(stack.shape[1:]) ** 0.5
                stack -= group["lr"] * (size * direction + WEIGHT_DECAY * stack)


def make_optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Make the optimisers for all of `network`. The caller sets their learning rate."""
    weights: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
    if not (isinstance(network, Network) and network.architecture.has_graph):
        return [_adam(weights)]
    stacks = [weight for weight in weights if weight.ndim == 3]
    return [Muon(stacks), _adam([weight for weight in weights if weight.ndim < 3])]


def _adam(weights: list[Tensor]) -> torch.optim.Optimizer:
    return torch.optim.AdamW(weights, 0, (0.9, 0.99), weight_decay=WEIGHT_DECAY)


def _orthogonalised(stack: Tensor) -> Tensor:
    tall = stack.shape[1] > stack.shape[2]
    wide = stack.mT if tall else stack
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.mT
        wide = torch.baddbmm(wide, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.mT if tall else wide
