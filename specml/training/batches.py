"""Which examples make up each batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import DistributedSampler

from specml.data.sample import Features
from specml.nn.layers import Batch

Key = tuple[int, list[int]]  # the epoch, and the indices of a batch
Group = tuple[np.ndarray, int | None]  # the indices of a source, and how many an epoch draws


class Batches(torch.utils.data.Dataset[Batch]):
    def __init__(
        self, example: Callable[[int, int], Features], collate: Callable[[list[Features]], Features]
    ) -> None:
        self.example, self.collate = example, collate

    def __getitem__(self, key: Key) -> Batch:
        epoch, indices = key
        batch = self.collate([self.example(index, epoch) for index in indices])
        batch["index"] = np.array(indices)
        return {name: torch.from_numpy(array) for name, array in batch.items()}


class BatchShares(DistributedSampler[Any]):
    """This process's share of each batch, so that a run does not depend on the device count.

    Unlike Lightning's own sampler, it repeats no sample to fill a batch. Being a
    `DistributedSampler` keeps Lightning from replacing it. A `seed` shuffles, anew in each epoch.
    """

    def __init__(self, groups: Sequence[Group], batch_size: int, seed: int | None) -> None:
        processes, rank = (None, None) if torch.distributed.is_initialized() else (1, 0)
        super().__init__([], processes, rank, seed=seed or 0)  # type: ignore[arg-type]
        self.groups, self.shuffle = groups, seed is not None
        self.batch_size = max(batch_size, self.num_replicas)

    def _drawn(self, indices: np.ndarray, count: int | None) -> np.ndarray:
        """Each epoch goes on where the last one stopped, so every row has its turn."""
        if not (count and len(indices)):
            return indices
        shuffled = np.random.default_rng(self.seed).permutation(indices)
        return shuffled.take(self.epoch * count + np.arange(count), mode="wrap")

    def __iter__(self) -> Iterator[Key]:
        order = np.concatenate([self._drawn(*group) for group in self.groups])
        if self.shuffle:
            order = np.random.default_rng([self.seed, self.epoch]).permutation(order)
        for batch in np.split(order, range(self.batch_size, len(order), self.batch_size)):
            share = batch[self.rank :: self.num_replicas].tolist()
            # In training, every process must take the same number of steps.
            if len(batch) >= self.num_replicas if self.shuffle else share:
                yield self.epoch, share

    def __len__(self) -> int:
        return sum(1 for _ in self)
