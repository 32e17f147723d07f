"""`specml.train`: one training loop for every recipe."""

import hashlib
import logging
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import lightning
import numpy as np
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from torch import nn

import specml
from specml.errors import InputError
from specml.files import PathLike
from specml.io.reading import read
from specml.models.calibration import calibrate
from specml.models.loading import load
from specml.models.model import OWN_ENCODER, Model
from specml.models.scoring import evaluate
from specml.recipes import DEFAULT_RECIPE, ENCODERS, HEADS, REPRESENTATIONS, Recipe, load_recipe
from specml.recipes.loading import names_an_encoder
from specml.recipes.schema import Part, SplitSettings, TargetSettings
from specml.training.callbacks import AtomicCheckpoints, EpochLines, KeepBest
from specml.training.datamodules import SpectraDataModule
from specml.training.fine_tuning import inherit
from specml.training.module import SpectraModule
from specml.training.run_folder import RunFolder

log = logging.getLogger(__name__)


def train(
    data: Any,
    model: Recipe | PathLike | nn.Module | None = None,
    *,
    out: PathLike | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: Model | PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    accelerator: str = "auto",
    devices: int | str = 1,
    num_nodes: int = 1,
    precision: str = "32-true",
    **training: Any,
) -> Model:
    """Train on a `Dataset`, or anything that `read` takes, and return the best epoch's model.

    `model` is a recipe, by name or file, or an encoder of your own. The file `recipe`, dotted
    `settings`, and keywords of the training section (`epochs`, `loss`) change it, in that order.
    `start_from` fine-tunes a model. With `out`, the run is logged there and can `resume`.
    """
    folder = RunFolder(out, resume, overwrite) if out else None
    if resume and not folder:
        raise InputError("resuming needs the run's folder")
    source = start_from if isinstance(start_from, Model | None) else load(start_from)
    if model is None and folder and resume and (folder.recipe.exists() or not (source or recipe)):
        model = folder.saved_recipe()
    plan = _plan(model, source, recipe, {**(settings or {}), **training})
    encoder = model if isinstance(model, nn.Module) else None
    hardware = {"accelerator": accelerator, "devices": devices, "num_nodes": num_nodes}

    with _quiet_lightning():
        best = KeepBest()
        trainer = _trainer(plan, folder, best, precision=precision, **hardware)
        datamodule = SpectraDataModule.for_recipe(read(data), plan)
        module = SpectraModule.for_data(datamodule, encoder)
        if source:
            inherit(module.model, source)
        checkpoint = folder.begin(plan, _digest(datamodule)) if folder else None
        if folder and checkpoint and folder.has_finished(module.model.recipe):
            return load(folder.model, encoder)
        _announce(module.model, datamodule)
        trainer.fit(module, datamodule, ckpt_path=checkpoint, weights_only=True)

    trained = module.model
    calibrate(trained, datamodule.calibration_set())
    trained.card.scores = {"val": evaluate(trained, datamodule.split.val)}
    trained.card.provenance |= {
        "specml": specml.__version__,
        "training_molecules": len(datamodule.split.train),
        "epochs": trainer.current_epoch,
        "best_epoch": best.best["epoch"],
        "seconds": round(module.seconds, 3),
        "cpu_seconds": round(module.cpu_seconds, 3),
    }
    if folder and trainer.is_global_zero:
        trained.save(folder.model)
    return trained


def _plan(
    model: Recipe | PathLike | nn.Module | None,
    source: Model | None,
    file: PathLike | None,
    settings: Mapping[str, Any],
) -> Recipe:
    if isinstance(model, nn.Module):
        model = Recipe(encoder=Part(name=OWN_ENCODER))
    elif model is None and source:  # the old model's parts, for whatever the new data holds
        target = TargetSettings(tensor=source.recipe.target.tensor, levels=source.targets.levels)
        model = source.recipe.model_copy(update={"split": SplitSettings(), "target": target})
    elif model is None:  # a file without an encoder changes the default recipe
        model, file = (file, None) if file and names_an_encoder(file) else (DEFAULT_RECIPE, file)
    return _spelled_out(load_recipe(model, settings, file))


def _spelled_out(recipe: Recipe) -> Recipe:
    """With every default written in, so that a saved model does not change when a default does."""
    if recipe.encoder.name != OWN_ENCODER:
        needed = getattr(ENCODERS[recipe.encoder.name], "representation", None)
        if needed and needed not in recipe.representation.name:
            raise InputError(f"the encoder {recipe.encoder.name} needs the representation {needed}")
    registries = {"representation": REPRESENTATIONS, "encoder": ENCODERS, "head": HEADS}
    parts = {section: getattr(recipe, section) for section in registries}
    options = {
        s: registries[s].options(part) for s, part in parts.items() if part.name != OWN_ENCODER
    }
    return load_recipe(recipe, options)


def _trainer(
    recipe: Recipe, folder: RunFolder | None, best: KeepBest, **hardware: Any
) -> lightning.Trainer:
    settings, terminal = recipe.training, sys.stdout.isatty()
    several = str(hardware["devices"]) != "1" or hardware["num_nodes"] > 1
    if several and settings.cpu_minutes:
        raise InputError("training.cpu_minutes is a budget for one process: give epochs instead")
    callbacks = [best, EarlyStopping("val_loss", patience=settings.patience)]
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
    log.info(f"Training {model.recipe.name} ({model.parameters:,} parameters) on {sizes}")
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
