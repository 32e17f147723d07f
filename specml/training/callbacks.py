"""Lightning callbacks and plugins for a run that may be killed at any moment."""

import io
import logging
import math
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.plugins.io import TorchCheckpointIO

from specml.errors import InputError
from specml.files import atomic

log = logging.getLogger("specml.training.fit")


class KeepBest(lightning.Callback):
    """End with the weights of the lowest `val_loss`. They travel inside the checkpoint."""

    def __init__(self) -> None:
        self.best: dict[str, Any] = {"loss": math.inf, "epoch": 0, "weights": None}

    def on_validation_epoch_end(
        self, trainer: lightning.Trainer, module: lightning.LightningModule
    ) -> None:
        """Before any average of the weights is swapped out again."""
        loss = float(module.loss.compute())  # type: ignore[operator, union-attr]
        if loss < self.best["loss"] and not trainer.sanity_checking:
            weights = {name: value.cpu().clone() for name, value in module.state_dict().items()}
            self.best = {"loss": loss, "epoch": trainer.current_epoch + 1, "weights": weights}

    def on_fit_end(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        if self.best["weights"] is None:
            raise InputError("the validation loss was never finite: lower training.learning_rate")
        module.load_state_dict(self.best["weights"])

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict


class EpochLines(lightning.Callback):
    """A line for each epoch, where there is no terminal to show a bar."""

    def on_train_epoch_end(
        self, trainer: lightning.Trainer, module: lightning.LightningModule
    ) -> None:
        if trainer.is_global_zero:
            values = ", ".join(f"{k} {v:.5g}" for k, v in trainer.callback_metrics.items())
            log.info(f"Epoch {trainer.current_epoch + 1} of {trainer.max_epochs}: {values}")


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own temporary file may lie on another disk, from which a move is not atomic."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        torch.save(checkpoint, buffer := io.BytesIO())  # on a full disk, torch would not say why
        with atomic(Path(path)) as temporary:
            temporary.write_bytes(buffer.getbuffer())
