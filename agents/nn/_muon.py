"""The optimiser Muon, for the stacks of matrices that the layers of our networks are."""

import torch
from torch import Tensor

MOMENTUM = 0.95
WEIGHT_DECAY = 0.03
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's steps, over its learning rate


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's step made nearly orthogonal.

    Unlike torch's own it takes weights of shape `(layers, inputs, outputs)`, a whole stack at once,
    which is what makes it cheap for matrices this small. Its steps are scaled so that Adam's
    learning rate suits it, and it decays the weights by 0.03 times that rate.
    """

    __module__ = "scorpion_agents.nn"

    def __init__(self, stacks: list[Tensor], lr: float = 1e-3) -> None:
        super().__init__(stacks, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for stack in (stack for stack in group["params"] if stack.grad is not None):
                state = self.state[stack]
                if not state:
                    state["momentum"] = torch.zeros_like(stack)
                momentum = state["momentum"].lerp_(stack.grad, 1 - MOMENTUM)
                direction = _orthogonalised(stack.grad.lerp(momentum, MOMENTUM))
                size = _ADAM_STEP_SIZE * max(stack.shape[1:]) ** 0.5
                stack -= group["lr"] * (size * direction + WEIGHT_DECAY * stack)


def _orthogonalised(stack: Tensor) -> Tensor:
    tall = stack.shape[1] > stack.shape[2]
    wide = stack.mT if tall else stack
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.mT
        wide = torch.baddbmm(wide, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.mT if tall else wide
