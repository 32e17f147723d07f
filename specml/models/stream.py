"""From featurised samples to a `Prediction`: batches, outputs, and each row's verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
import torch

from specml.data.colour import colours
from specml.data.prediction import Prediction
from specml.data.sample import Features, Sample
from specml.errors import InputError
from specml.models.features import Row
from specml.parallel import cores, in_threads
from specml.spectra import Spectrum

if TYPE_CHECKING:
    from specml.models.model import Model

MOST_THREADS = 4  # batches that run side by side


def side_by_side(
    model: "Model", waiting: Iterator[list[Row]], scale: float
) -> Iterator[Prediction]:
    """The operations of one batch are too small to share among cores, but batches are not."""
    predict, threads = partial(predict_batch, model, scale=scale), torch.get_num_threads()
    first = list(islice(waiting, 2))
    if len(first) < 2 or not model.recipe.encoder or model.featuriser.representation.per_site:
        yield from map(predict, chain(first, waiting))
        return
    workers = min(cores(), MOST_THREADS)
    torch.set_num_threads(max(1, threads // workers))
    try:
        yield from in_threads(predict, chain(first, waiting), workers)
    finally:
        torch.set_num_threads(threads)


def batches(model: "Model", rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, atoms = [], 0
    for sample, features in rows:
        try:
            features = features and features | model.targets.given(sample)
        except InputError as error:
            sample, features = sample.failed(error), {}
        batch.append((sample, features))
        atoms += len(features["numbers"]) if features else 1
        if atoms >= model.featuriser.representation.atoms_per_batch:
            yield batch
            batch, atoms = [], 0
    if batch:
        yield batch


def predict_batch(model: "Model", rows: list[Row], scale: float) -> Prediction:
    per_site = model.featuriser.representation.per_site
    counts = np.array([len(f["numbers"]) if f and per_site else 1 for _, f in rows], int)
    usable = np.repeat(np.array([bool(features) for _, features in rows], bool), counts)
    outputs, starts = {}, counts.cumsum() - counts
    finite = usable.copy()
    for name, values in model.run([features for _, features in rows if features]).items():
        outputs[name] = np.full((len(usable), *values.shape[1:]), np.nan, np.float32)
        outputs[name][usable] = values
        finite[usable] &= np.isfinite(values).all(tuple(range(1, values.ndim)))
    samples, status, messages = [], [], []
    uncertainties = relative_uncertainty(outputs) if model.targets.grid else np.zeros(len(usable))
    novelties = outputs.get("novelty", np.zeros(len(usable)))
    for (sample, features), start, count in zip(rows, starts, counts.tolist(), strict=True):
        if not finite[start : start + count].all():
            sample = sample.failed("the model gives no finite values for it")
            finite[start : start + count] = False
        verdict = _verdict(model, sample, features, uncertainties[start], novelties[start])
        samples += [sample] * count
        status += [verdict[0]] * count
        messages += [verdict[1]] * count
    for values in outputs.values():
        values[~finite] = np.nan
    if per_site:
        outputs["molecule"] = np.where(
            finite, np.arange(len(finite)) - starts.repeat(counts), np.nan
        )
    return _prediction(model, Prediction(samples, status, messages), outputs, scale)


def _verdict(
    model: "Model", sample: Sample, features: Features, uncertainty: float, novelty: float
) -> tuple[str, str]:
    """A row's status and message."""
    if sample.error:
        return "error", f"{sample.place}: {sample.error}" if sample.place else sample.error
    domain, representation = model.card.domain, model.featuriser.representation
    doubts = [] if representation.per_site else domain.doubts(sample, uncertainty, novelty)
    if domain.traits:
        doubts += domain.strangeness(representation.traits(features))
    notes = [*sample.notes, *representation.notes(features)]
    if representation.solvent and not sample.solvent:
        notes.append(f"no solvent given: assumed {representation.solvent}")
    return "out_of_domain" if doubts else "ok", "; ".join(doubts + notes)


def _prediction(model: "Model", rows: Prediction, outputs: Features, scale: float) -> Prediction:
    targets, spectra = model.targets, {}
    for name in outputs.keys() & {"spectrum", "spectrum_std", "tensor"}:
        assert targets.grid
        outputs[name][..., targets.unseen] = np.nan
        spectra[name] = Spectrum(targets.grid, outputs[name], targets.quantity).scaled(scale)
    scalars = {
        name + ending: outputs["scalars" + ending][:, column]
        for column, name in enumerate(targets.scalars)
        for ending in ("", "_std")
    }
    labels = {"molecule": outputs["molecule"] + 1} if "molecule" in outputs else {}
    for name, partners in zip(
        targets.scalars, outputs.get("partners", np.zeros(0)).T, strict=False
    ):
        labels[f"{name}_partner"] = np.where(partners < 0, np.nan, partners + 1)
    if "lambda_max" in scalars:
        band = scalars["lambda_max"], scalars["lambda_max_std"], scalars.get("log_epsilon")
        labels["colour"] = colours(*band)
    return replace(
        rows,
        spectrum=spectra.get("spectrum"),
        spectrum_std=spectra["spectrum_std"].values if spectra else None,
        tensor=spectra["tensor"].values if "tensor" in spectra else None,
        scalars=scalars,
        labels=labels,
        novelty=outputs.get("novelty"),
        line_width=targets.line.to("eV").fwhm if targets.line else 0.0,
        level=model.card.level,
        frequency_scale=scale,
    )


def relative_uncertainty(outputs: Features) -> np.ndarray:
    return np.nansum(outputs["spectrum_std"], 1) / np.nansum(outputs["spectrum"], 1).clip(1e-37)
