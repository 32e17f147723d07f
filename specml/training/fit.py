"""Fit one model to one split: networks through Lightning, or a regressor directly."""

import hashlib
import logging
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from typing import Any

import lightning
import numpy as np
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.exceptions import SIGTERMException
from torch import nn
from torchmetrics import Metric

import specml
from specml.data.dataset import Dataset
from specml.errors import InputError
from specml.models.calibration import calibrate
from specml.models.features import Featuriser
from specml.models.model import Model, load
from specml.models.regression import Regression
from specml.models.scores import Comparison
from specml.nn.layers import single_precision
from specml.recipes import Recipe
from specml.training.callbacks import KeepBest
from specml.training.datamodules import SpectraDataModule
from specml.training.feature_store import raw_facts
from specml.training.fine_tuning import inherit
from specml.training.initial_weights import new_model
from specml.training.module import SpectraModule
from specml.training.run_folder import RunFolder
from specml.training.trainer import new_trainer, quiet_lightning

log = logging.getLogger(__name__)


@single_precision()
def fit(
    data: Dataset,
    recipe: Recipe,
    folder: RunFolder | None = None,
    *,
    parent: Model | None = None,
    encoder: nn.Module | None = None,
    finish: Callable[[Model], Model] = lambda model: model,
    calibrated: bool = True,
    num_workers: int = 0,
    pin_memory: bool = False,
    **options: Any,
) -> Model:
    """`parent` is a model to fine-tune. What `finish` makes of the new one is saved."""
    datamodule = SpectraDataModule.for_recipe(
        data, recipe, num_workers=num_workers, pin_memory=pin_memory
    )
    if recipe.encoder and not datamodule.split.val:
        raise InputError("a network needs a validation split: raise split.val")
    if parent:
        datamodule.domain = datamodule.domain.including(parent.card.domain)
    model = new_model(datamodule, encoder)
    if parent:
        inherit(model, parent)
    with folder.claimed(recipe, _digest(datamodule)) if folder else nullcontext():
        if folder and folder.resume and folder.has_finished(model.recipe):
            return load(folder.model, deepcopy(encoder))
        _announce(model, datamodule)
        record = Counter[str]()
        for member in range(len(model.network.networks)):
            record.update(_fit_network(model, member, datamodule, folder, **options))
        if not recipe.encoder:
            record.update(_fit_regressor(model, datamodule))
        if datamodule.split.val:
            calibration = datamodule.calibration_set() if calibrated else datamodule.split.val
            validation = Comparison(model, calibration).without_offsets()
            if calibrated:
                calibrate(model, validation)
            if calibration is not datamodule.split.val:
                validation = Comparison(model, datamodule.split.val).without_offsets()
            model.card.scores["val"] = validation.scores_apart()
        model.card.provenance |= {name: round(value, 3) for name, value in record.items()}
        model.card.provenance |= {
            "specml": specml.__version__,
            "training_molecules": len(datamodule.split.train),
        }
        model = finish(model)
        if folder:
            rank_zero_only(model.save)(folder.model)
    return model


def _fit_network(
    model: Model,
    member: int,
    data: SpectraDataModule,
    folder: RunFolder | None,
    callbacks: Sequence[lightning.Callback] = (),
    metrics: Sequence[Metric] = (),
    **hardware: Any,
) -> dict[str, Any]:
    recipe, best, module = model.recipe, KeepBest(), SpectraModule(model, metrics, member)
    data.seed = recipe.training.seed + member
    if recipe.ensemble > 1:
        rank_zero_only(log.info)(f"Member {member + 1} of {recipe.ensemble}")
    # Under SLURM, Lightning resumes from any hpc_ckpt file in its root, whichever run left it.
    with quiet_lightning(), tempfile.TemporaryDirectory() as root:
        trainer = new_trainer(
            recipe.training, folder, member, [best, *callbacks], default_root_dir=root, **hardware
        )
        try:
            trainer.fit(
                module,
                data,
                ckpt_path=folder.resumed(member) if folder else None,
                weights_only=True,
            )
        except SIGTERMException:  # its own exit status is 0, as if the run had finished
            raise SystemExit(128 + signal.SIGTERM) from None
    if recipe.landmarks:
        module.network.fit_novelty(
            data.whole(recipe.landmarks, size=256), data.whole(1000, "val", 256)
        )
    record = {
        "epochs": trainer.current_epoch,
        "seconds": module.seconds,
        "cpu_seconds": module.cpu_seconds,
    }
    return record | ({"best_epoch": best.best["epoch"]} if recipe.ensemble == 1 else {})


def _fit_regressor(model: Model, data: SpectraDataModule) -> dict[str, Any]:
    assert isinstance(model.network, Regression)
    start, cpu_start = time.perf_counter(), time.process_time()
    names = model.featuriser.representation.names
    model.card.features = model.network.fit(data.whole()[0], names)
    model.featuriser = Featuriser(model.recipe, model.card.features)
    return {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu_start}


@rank_zero_only
def _announce(model: Model, data: SpectraDataModule) -> None:
    sizes = ", ".join(f"{len(part):,} {name}" for name, part in data.split._asdict().items())
    learned = [f"the {each.kind} spectrum" for each in model.targets.spectra]
    for each in [*model.targets.scalars, *model.targets.arrays]:
        learned.append(f"{each.name} in {each.unit}" if each.unit else each.name)
    size = f" ({model.parameters:,} parameters)" if model.recipe.encoder else ""
    log.info(f"Training {model.recipe.name}{size} on {sizes}")
    log.info(f"It learns {', '.join(learned)}")


def _digest(data: SpectraDataModule) -> str:
    """Of all that training sees. Features are rounded, as machines differ in the last bit."""
    digest = hashlib.sha256()
    for part in ("train", "val"):
        for sample in getattr(data.split, part):
            digest.update(raw_facts(sample))
        for index in range(len(data.examples(part))):
            example = data.example(part, index)
            digest.update(" ".join(f"{value:.5g}" for value in example["scalars"].flat).encode())
            for name in sorted(example.keys() & {"vector", "density", "offsets", "source"}):
                digest.update(f"{np.nansum(np.square(example[name], dtype=float)):.4g}".encode())
    return digest.hexdigest()
