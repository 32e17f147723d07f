"""The LightningModule around any network."""

import logging
import math
import time
from collections.abc import Mapping
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor, nn
from torchmetrics import MeanMetric

from specml.models.model import Model
from specml.nn import distances, objective
from specml.nn.layers import Batch, Blocks
from specml.nn.network import Network
from specml.training.datamodules import SpectraDataModule
from specml.training.initial_weights import new_model

log = logging.getLogger(__name__)
WARM_UP = 0.05  # of the run


class SpectraModule(lightning.LightningModule):
    """Trains `model` in place. It logs `train_loss`, `val_loss`, and `val_` each metric."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        assert isinstance(model.network, Network), "a regressor is fitted by specml.train"
        self.model, self.network, self.settings = (
            model,
            model.network.train(),
            model.recipe.training,
        )
        self.measures = self.settings.metrics if model.targets.grid else []
        self.means = nn.ModuleDict(
            {
                f"{stage}_{name}": MeanMetric(nan_strategy="disable")
                for stage in ("val", "test")
                for name in ("loss", *self.measures)
            }
        )
        self.cpu_seconds = self.seconds = 0.0  # spent in fitting, over all resumptions
        self._losses: list[Tensor] = []
        for blocks in self.network.modules():
            if isinstance(blocks, Blocks):
                blocks.recompute = self.settings.checkpoint_activations

    @classmethod
    def for_data(cls, data: SpectraDataModule, encoder: nn.Module | None = None) -> "SpectraModule":
        """A fresh model for the data module's recipe, scaled to its training targets."""
        return cls(new_model(data, encoder))

    def forward(self, batch: Batch) -> Batch:
        return self.network(batch)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        terms = self._terms(self(batch), batch)
        doubt, loss = terms.pop("doubt").mean(), sum(terms.values(), torch.tensor(0.0)).mean()
        self._losses.append(loss.detach())
        return loss + doubt

    def validation_step(self, batch: Batch, index: int, stage: str = "val") -> None:
        predicted = self(batch)
        terms = self._terms(predicted, batch)
        values = {"loss": sum(term for name, term in terms.items() if name != "doubt")}
        for name in self.measures:
            values[name] = distances.compare(name, predicted["spectrum"], batch["spectrum"])
        for name, value in values.items():
            self.means[f"{stage}_{name}"].update(value)  # type: ignore[operator]

    def test_step(self, batch: Batch, index: int) -> None:
        self.validation_step(batch, index, "test")

    def predict_step(self, batch: Batch, index: int) -> Batch:
        return self(batch) | {"index": batch["index"]}

    def predict_in_order(self, trainer: lightning.Trainer, data: SpectraDataModule) -> Batch:
        """Outputs for the test split, once each and in order, on every process."""
        shares: list[Any] = [trainer.predict(self, data) or []]
        if trainer.world_size > 1:
            own, shares = shares[0], [None] * trainer.world_size
            torch.distributed.all_gather_object(shares, own)
        batches = [batch for share in shares for batch in share]
        outputs = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
        order = outputs["index"].argsort()
        return {name: values[order] for name, values in outputs.items()}

    def _terms(self, predicted: Batch, batch: Batch) -> dict[str, Tensor]:
        with torch.autocast(self.device.type, enabled=False):
            return objective.losses(self.network, predicted, batch, self.settings)

    def _log_means(self, stage: str) -> None:
        for name, mean in self.means.items():
            if name.startswith(stage) and isinstance(mean, MeanMetric):
                self.log(name, mean.compute(), prog_bar=True, sync_dist=True)
                mean.reset()

    def on_validation_epoch_end(self) -> None:
        if self._losses:
            self.log("train_loss", torch.stack(self._losses).mean(), prog_bar=True, sync_dist=True)
            self._losses.clear()
        self._log_means("val")

    def on_test_epoch_end(self) -> None:
        self._log_means("test")

    def on_train_start(self) -> None:
        self._cpu_start = time.process_time() - self.cpu_seconds
        self._start = time.perf_counter() - self.seconds

    def on_train_epoch_start(self) -> None:
        # Seeding each epoch makes a resumed run the same as an unbroken one.
        seeds = np.random.SeedSequence([self.settings.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))

    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_idx: int) -> None:
        self.cpu_seconds = time.process_time() - self._cpu_start
        self.seconds = time.perf_counter() - self._start

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        steps = self.trainer.estimated_stepping_batches
        if math.isinf(steps):  # a user's Trainer without an end: cycle by the recipe's epochs
            steps = self.settings.epochs * self.trainer.num_training_batches
        done = (self.global_step % steps + 0.5) / steps
        if minutes := self.settings.cpu_minutes:
            done = max(done, self.cpu_seconds / 60 / minutes)
            self.trainer.should_stop |= done >= 1
        # One cycle: a linear rise, then half a cosine down to nothing.
        factor = min(done / WARM_UP, (1 + math.cos(math.pi * min(done, 1))) / 2)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.settings.learning_rate * factor

    def configure_optimizers(self) -> torch.optim.Optimizer:
        parameters = list(self.network.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1]},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        fused = self.trainer.precision == "32-true"  # Lightning cannot clip a fused, scaled step
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW(groups, rate, weight_decay=decay, fused=fused, foreach=not fused)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["seconds"] = self.seconds, self.cpu_seconds

    def on_load_checkpoint(self, checkpoint: Mapping[str, Any]) -> None:
        self.seconds, self.cpu_seconds = checkpoint["seconds"]
