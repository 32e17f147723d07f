"""Fit one model to one split: a network through Lightning, or a regressor directly."""

import hashlib
import logging
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException
from torch import nn

import specml
from specml.data.dataset import Dataset
from specml.errors import InputError
from specml.models.calibration import calibrate
from specml.models.features import Featuriser
from specml.models.file import load
from specml.models.model import Model
from specml.models.regression import Regression
from specml.models.scores import Comparison, evaluate
from specml.recipes import Recipe
from specml.training.callbacks import AtomicCheckpoints, EpochLines, KeepBest
from specml.training.datamodules import SpectraDataModule
from specml.training.fine_tuning import inherit
from specml.training.initial_weights import new_model
from specml.training.module import SpectraModule
from specml.training.run_folder import RunFolder

log = logging.getLogger(__name__)


def fit(
    data: Dataset,
    recipe: Recipe,
    folder: RunFolder | None = None,
    *,
    source: Model | None = None,
    encoder: nn.Module | None = None,
    callbacks: Sequence[lightning.Callback] = (),
    finish: Callable[[Model], None] = lambda model: None,
    **hardware: Any,
) -> Model:
    """`source` is a model to fine-tune, and `finish` is called on the new one before it
    is saved.
    """
    datamodule = SpectraDataModule.for_recipe(data, recipe)
    if recipe.encoder and not datamodule.split.val:
        raise InputError("a network needs a validation split: raise split.val")
    # Under SLURM, Lightning resumes from any hpc_ckpt file in its root, whichever run left it.
    with _quiet_lightning(), tempfile.TemporaryDirectory() as root:
        best = KeepBest()
        trainer = recipe.encoder and _trainer(
            recipe, folder, [best, *callbacks], default_root_dir=root, **hardware
        )
        model = new_model(datamodule, encoder)
        if source:
            inherit(model, source)
        checkpoint = folder.begin(recipe, _digest(datamodule)) if folder else None
        if folder and folder.resume and folder.has_finished(model.recipe):
            return load(folder.model, deepcopy(encoder))
        _announce(model, datamodule)
        if trainer:
            module = SpectraModule(model)
            try:
                trainer.fit(module, datamodule, ckpt_path=checkpoint, weights_only=True)
            except SIGTERMException:  # its own exit status is 0, as if the run had finished
                raise SystemExit(128 + signal.SIGTERM) from None
            record = {"epochs": trainer.current_epoch, "best_epoch": best.best["epoch"]}
            record |= {"seconds": module.seconds, "cpu_seconds": module.cpu_seconds}
            if recipe.landmarks:
                batches = datamodule.whole(recipe.landmarks), datamodule.whole(1000, "val")
                module.network.fit_novelty(*batches)
        else:
            record = _fit_regressor(model, datamodule)

    if datamodule.split.val:
        calibration = datamodule.calibration_set()
        calibrate(model, validation := Comparison(model, calibration))
        same = calibration is datamodule.split.val
        model.card.scores["val"] = (
            validation.scores() if same else evaluate(model, datamodule.split.val)
        )
    model.card.provenance |= {name: round(value, 3) for name, value in record.items()}
    model.card.provenance |= {
        "specml": specml.__version__,
        "training_molecules": len(datamodule.split.train),
    }
    finish(model)
    if folder:
        rank_zero_only(model.save)(folder.model)
    return model


def _fit_regressor(model: Model, data: SpectraDataModule) -> dict[str, Any]:
    assert isinstance(model.network, Regression)
    start, cpu_start = time.perf_counter(), time.process_time()
    names = model.featuriser.representation.names
    model.card.features = model.network.fit(data.whole(), names)
    model.featuriser = Featuriser(model.recipe, model.card.features)
    return {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu_start}


def _trainer(
    recipe: Recipe, folder: RunFolder | None, callbacks: list[Any], **hardware: Any
) -> lightning.Trainer:
    settings, terminal = recipe.training, sys.stdout.isatty() and log.isEnabledFor(logging.INFO)
    several = str(hardware.setdefault("devices", 1)) != "1" or hardware.get("num_nodes", 1) > 1
    if several and settings.cpu_minutes:
        raise InputError("training.cpu_minutes is a budget for one process: give epochs instead")
    if hardware.get("accelerator", "auto") == "auto":  # not Apple's GPU, which has no float64
        hardware["accelerator"] = "cuda" if torch.cuda.is_available() else "cpu"
    callbacks += [EarlyStopping("val_loss", patience=settings.patience)]
    callbacks += [TQDMProgressBar() if terminal else EpochLines()]
    loggers: list[Any] = []
    if folder:
        loggers = [CSVLogger(folder.logs, "")]
        loggers += [TensorBoardLogger(folder.logs, "", loggers[0].version, default_hp_metric=False)]
        callbacks += [
            ModelCheckpoint(
                folder.path, "last", enable_version_counter=False, save_on_train_epoch_end=True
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
            plugins=[AtomicCheckpoints()],
            enable_checkpointing=bool(folder),
            enable_progress_bar=terminal,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            **hardware,
        )
    except (ValueError, TypeError, MisconfigurationException) as error:
        raise InputError(f"cannot train on this hardware: {error}") from None


@rank_zero_only
def _announce(model: Model, data: SpectraDataModule) -> None:
    sizes = ", ".join(f"{len(part):,} {name}" for name, part in data.split._asdict().items())
    learned = ", ".join(["the spectrum"] * bool(data.targets.grid) + data.targets.scalars)
    size = f" ({model.parameters:,} parameters)" if model.recipe.encoder else ""
    log.info(f"Training {model.recipe.name}{size} on {sizes}")
    log.info(f"It learns {learned}")


def _digest(data: SpectraDataModule) -> str:
    digest = hashlib.sha256()
    for example in data.examples("train") + data.examples("val"):
        for name in ("numbers", "scalars", "spectrum"):
            # Rounded, as another machine may differ in the last bit.
            digest.update(f"{np.nansum(example[name]):.3g}".encode() if name in example else b"")
    return digest.hexdigest()


@contextmanager
def _quiet_lightning() -> Iterator[None]:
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
