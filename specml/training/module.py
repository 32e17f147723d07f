"""The LightningModule around any network."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor, nn
from torchmetrics import MeanAbsoluteError, MeanMetric, Metric

from specml.models.model import Model
from specml.nn.layers import Batch, Blocks
from specml.nn.network import Network
from specml.training.datamodules import SpectraDataModule
from specml.training.initial_weights import new_model
from specml.training.metrics import SpectralDistance
from specml.training.muon import Muon, hidden_weights

WARM_UP = 0.05  # of the run


class SpectraModule(lightning.LightningModule):
    """Trains `model` in place, or one `member` of an ensemble.

    It logs `train_loss`, and for `val` and `test` the loss, the recipe's metrics of each spectrum,
    and each scalar's MAE. Your own `metrics` get the first spectrum, or else each scalar.
    """

    def __init__(self, model: Model, metrics: Sequence[Metric] = (), member: int = 0) -> None:
        super().__init__()
        assert model.network.networks, "a regressor is fitted by specml.train"
        self.model, self.settings, self.member = model, model.recipe.training, member
        self.network: Network = model.network.networks[member].train()
        found = list(self._metrics(metrics))
        self.watched = [(name, target) for name, target, _ in found]
        self.metrics: Any = nn.ModuleList(metric for *_, metric in found)
        self.loss = MeanMetric(nan_strategy="disable")
        self.head_metrics: dict[str, MeanMetric] = {}
        self.cpu_seconds = self.seconds = 0.0  # spent in fitting, over all resumptions
        self._losses: list[Tensor] = []
        for blocks in self.network.modules():
            if isinstance(blocks, Blocks):
                blocks.recompute = self.settings.checkpoint_activations

    def _metrics(self, own: Sequence[Metric]) -> Iterator[tuple[str, str, Metric]]:
        """The name under which each is logged, the target that it sees, and the metric."""
        targets = self.model.targets
        for each in targets.spectra:
            yield from (
                (each.prefix + n, each.name, SpectralDistance(n)) for n in self.settings.metrics
            )
        yield from ((f"{name}_mae", name, MeanAbsoluteError()) for name in targets.scalar_names)
        for metric in own:
            name = getattr(metric, "name", type(metric).__name__)
            for target in targets.spectra[:1] or targets.scalars:
                yield (
                    name if targets.spectra else f"{target.name}_{name}",
                    target.name,
                    metric.clone(),
                )

    @classmethod
    def for_data(
        cls,
        data: SpectraDataModule,
        encoder: nn.Module | None = None,
        metrics: Sequence[Metric] = (),
    ) -> "SpectraModule":
        """A fresh model for the data module's recipe, scaled to its training targets."""
        return cls(new_model(data, encoder), metrics)

    def forward(self, batch: Batch) -> Batch:
        return self.network(batch)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        loss, uncertainty = self.network.losses(self(batch), batch, self.settings)
        self._losses.append(loss.detach().mean())
        return (loss + uncertainty).mean()

    def validation_step(self, batch: Batch, index: int) -> None:
        predicted = self(batch)
        self.loss.update(self.network.losses(predicted, batch, self.settings)[0])
        own, true = (self._by_target(each, batch) for each in (predicted, batch))
        for (_, target), metric in zip(self.watched, self.metrics, strict=True):
            known = ~true[target].reshape(len(true[target]), -1).isnan().all(1)
            if known.any():
                metric.update(own[target][known], true[target][known])
        for head in self.network.heads:
            for name, values in head.metrics(predicted, batch).items():
                mean = self.head_metrics.setdefault(name, MeanMetric("ignore").to(self.device))
                mean.update(values)

    test_step = validation_step

    def _by_target(self, arrays: Batch, batch: Batch) -> Batch:
        """With each scalar under its own name, in the data's units."""
        offsets = batch["offsets"].cpu().numpy() if "offsets" in batch else None
        values = self.model.targets.decoded(arrays["scalars"].cpu().numpy(), offsets)[0]
        columns = torch.from_numpy(values).to(self.device).T
        return arrays | dict(zip(self.model.targets.scalar_names, columns, strict=True))

    def predict_step(self, batch: Batch, index: int) -> Batch:
        return self(batch) | {"index": batch["index"]}

    def predict_in_order(self, trainer: lightning.Trainer, data: SpectraDataModule) -> Batch:
        """Outputs for the test split, once each and in order, on every process."""
        shares: list[Any] = [trainer.predict(self, data) or []]
        if trainer.world_size > 1:
            own, shares = shares[0], [None] * trainer.world_size
            torch.distributed.all_gather_object(shares, own)
        batches = [batch for share in shares for batch in share]
        names = batches[0].keys() & {*self.model.targets.shapes, "index"}
        outputs = {name: torch.cat([batch[name] for batch in batches]) for name in names}
        order = outputs["index"].argsort()
        return {name: values[order] for name, values in outputs.items()}

    def _log_metrics(self, stage: str) -> None:
        named = zip((name for name, _ in self.watched), self.metrics, strict=True)
        for name, metric in [("loss", self.loss), *named, *self.head_metrics.items()]:
            if self.trainer.strategy.reduce_boolean_decision(metric.update_called, all=False):
                self.log(f"{stage}_{name}", metric.compute(), prog_bar=True, sync_dist=True)
            metric.reset()

    def on_validation_epoch_end(self) -> None:
        if self._losses:
            self.log("train_loss", torch.stack(self._losses).mean(), prog_bar=True, sync_dist=True)
            self._losses.clear()
        self._log_metrics("val")

    def on_test_epoch_end(self) -> None:
        self._log_metrics("test")

    def on_train_start(self) -> None:
        self._cpu_start = time.process_time() - self.cpu_seconds
        self._start = time.perf_counter() - self.seconds

    def on_train_epoch_start(self) -> None:
        # Seeding each epoch makes a resumed run the same as an unbroken one.
        key = [self.settings.seed + self.member, self.current_epoch, self.global_rank]
        torch.manual_seed(int(np.random.SeedSequence(key).generate_state(1)[0]))

    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_idx: int) -> None:
        self.cpu_seconds = time.process_time() - self._cpu_start
        self.seconds = time.perf_counter() - self._start
        self.trainer.should_stop |= self._budget_spent >= 1

    @property
    def _budget_spent(self) -> float:
        return self.cpu_seconds / 60 / (self.settings.cpu_minutes or math.inf)

    def configure_optimizers(self) -> Any:
        hidden = hidden_weights(self.network) if self.settings.optimiser == "muon" else []
        parameters = [p for p in self.network.parameters() if not any(p is each for each in hidden)]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1]},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        if hidden:
            groups.append({"params": hidden, "hidden": True})
        fused = self.trainer.precision == "32-true"  # Lightning cannot clip a fused, scaled step
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        optimiser = (Muon if hidden else torch.optim.AdamW)(
            groups, rate, weight_decay=decay, fused=fused, foreach=not fused
        )
        steps = self.trainer.estimated_stepping_batches
        if (
            not 0 < steps < math.inf
        ):  # a user's Trainer without an end: cycle by the recipe's epochs
            steps = self.settings.epochs * len(self.trainer.datamodule.train_dataloader())  # type: ignore[attr-defined]

        def one_cycle(step: int) -> float:
            """A linear rise, then half a cosine down to nothing."""
            done = min(1, max((step % steps + 0.5) / steps, self._budget_spent))
            return min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, one_cycle)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["seconds"] = self.seconds, self.cpu_seconds

    def on_load_checkpoint(self, checkpoint: Mapping[str, Any]) -> None:
        self.seconds, self.cpu_seconds = checkpoint["seconds"]
