"""Jordan and others, "Muon: an optimizer for hidden layers in neural networks".

torch's own works in bfloat16, which is slow on most CPUs, and leaves the other weights to a second
optimiser, which Lightning would not step by itself.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.93
NARROWEST = 24  # a layer with fewer inputs or outputs is not a hidden one


def hidden_weights(network: nn.Module) -> list[Tensor]:
    layers = (each for each in network.modules() if isinstance(each, nn.Linear))
    return [layer.weight for layer in layers if min(layer.weight.shape) >= NARROWEST]


def orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton–Schulz steps take each singular value to between about 0.7 and 1.2."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


class Muon(torch.optim.AdamW):
    """AdamW, but the groups marked `hidden` move along their orthogonalised momentum."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            if group.get("hidden"):
                self._step_hidden(group)
        super().step()
        return loss

    @torch.no_grad()
    def _step_hidden(self, group: dict[str, Any]) -> None:
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                state = self.state[weight]
                if not state:
                    state.update(step=torch.tensor(0.0), momentum=torch.zeros_like(weight))
                momentum = state["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
                by_shape[weight.shape].append((weight, weight.grad.lerp(momentum, MOMENTUM)))
                weight.grad = None  # so that AdamW passes it by
        for shape, alike in by_shape.items():
            weights, directions = zip(*alike, strict=True)
            rate = 0.25 * group["lr"] * max(shape) ** 0.5  # a step about as large as AdamW's
            for weight, step in zip(weights, orthogonalised(torch.stack(directions)), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(step, alpha=rate)
