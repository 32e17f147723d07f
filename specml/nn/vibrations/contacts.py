"""Force constants between two caps that face each other across a bay, in mdyn/Å."""

import torch
from torch import Tensor
from torch.nn import functional

OUTPUTS = 8
# Crowding shortens and stiffens both bonds, and couples them: peri, bay, cove and fjord.
STRETCHES = ((-0.005, 0.005), (0.09, 0.025), (0.14, 0.015), (0.1, 0.0))
STEPS = (0.05, 0.03, 0.03, 0.02)  # stretch, bend, the two together, and out of the plane


def blocks(learned: Tensor, bearings: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
    """From outputs [contacts, 2 ends, OUTPUTS] to blocks in the plane and out of it, over the
    particles cap, carrier, cap, carrier. The second cap lies to the left of the first.
    """
    start = functional.pad((kinds @ learned.new_tensor(STRETCHES))[..., None], (0, 3))
    own, across = (start + learned.view(-1, 2, 2, 4) * learned.new_tensor(STEPS)).unbind(2)
    cos, sin = bearings.cos(), bearings.sin()
    inward = learned.new_tensor([1, -1])
    axes = torch.stack([cos, sin, -sin * inward, cos * inward], 2).view(-1, 2, 2, 2)
    apart = torch.eye(4).to(learned)[::2] - torch.eye(4).to(learned)[1::2]
    wilson = (apart[:, None, :, None] * axes[:, :, :, None]).reshape(-1, 4, 8)

    same = own[..., [0, 2, 2, 1]].view(-1, 2, 2, 2)
    mean = across.mean(1)
    other = torch.stack([mean[:, 0], across[:, 0, 2], across[:, 1, 2], mean[:, 1]], 1).view(
        -1, 2, 2
    )
    flat = torch.cat([torch.cat([same[:, 0], other], 2), torch.cat([other.mT, same[:, 1]], 2)], 1)
    upright = own[..., 3].diag_embed() + mean[:, 3, None, None] * (1 - torch.eye(2).to(learned))
    return wilson.mT @ flat @ wilson, apart.T @ upright @ apart
