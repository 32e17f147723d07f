"""Lightning's Trainer, set up for a recipe and the user's hardware."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import (
    EarlyStopping,
    EMAWeightAveraging,
    ModelCheckpoint,
    TQDMProgressBar,
)
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from specml.errors import InputError
from specml.recipes.schema import TrainingSettings
from specml.training.callbacks import AtomicCheckpoints, EpochLines, log
from specml.training.run_folder import RunFolder


def is_distributed(devices: int | str = 1, num_nodes: int = 1, **_: Any) -> bool:
    return str(devices) != "1" or num_nodes > 1


def new_trainer(
    settings: TrainingSettings,
    folder: RunFolder | None,
    member: int,
    callbacks: Sequence[lightning.Callback],
    **hardware: Any,
) -> lightning.Trainer:
    terminal = sys.stdout.isatty() and log.isEnabledFor(logging.INFO)
    hardware.setdefault("devices", 1)
    if (several := is_distributed(**hardware)) and settings.cpu_minutes:
        raise InputError("training.cpu_minutes is a budget for one process: give epochs instead")
    if hardware.get("accelerator", "auto") == "auto":  # not Apple's GPU, which has no float64
        hardware["accelerator"] = "cuda" if torch.cuda.is_available() else "cpu"
    callbacks = [*callbacks, EarlyStopping("val_loss", patience=settings.patience)]
    callbacks += [TQDMProgressBar() if terminal else EpochLines()]
    if settings.average:
        callbacks += [EMAWeightAveraging(decay=settings.average, use_buffers=False)]
    loggers: list[Any] = []
    if folder:
        loggers = [CSVLogger(folder.logs, "")]
        loggers += [TensorBoardLogger(folder.logs, "", loggers[0].version, default_hp_metric=False)]
        name = folder.checkpoint(member).stem
        callbacks += [
            ModelCheckpoint(
                folder.path, name, enable_version_counter=False, save_on_train_epoch_end=True
            )
        ]
    ddp = DDPStrategy(find_unused_parameters=True, broadcast_buffers=False)
    try:
        return lightning.Trainer(
            max_epochs=settings.epochs,
            gradient_clip_val=settings.gradient_clip,
            accumulate_grad_batches=settings.accumulate,
            strategy=ddp if several else "auto",
            callbacks=callbacks,
            logger=loggers or False,
            # One process needs nothing from a cluster, however many tasks its job has.
            plugins=[AtomicCheckpoints()]
            if several
            else [AtomicCheckpoints(), LightningEnvironment()],
            enable_checkpointing=bool(folder),
            enable_progress_bar=terminal,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            **hardware,
        )
    except (ValueError, TypeError, RuntimeError, MisconfigurationException) as error:
        raise InputError(f"cannot train on this hardware: {error}") from None


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Its tips on workers, loggers and cloud services do not apply here."""
    loggers = [logging.getLogger(f"lightning.{name}") for name in ("pytorch", "fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        for logger in loggers:
            logger.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
