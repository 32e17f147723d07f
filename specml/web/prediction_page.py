"""The explorer's tab for predictions."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from specml.analysis.match import fit
from specml.analysis.summary import describe, heading
from specml.data.prediction import MAX_PLOTTED, Prediction
from specml.data.sample import Sample
from specml.errors import InputError
from specml.io.formats import smiles
from specml.io.names import may_be_name
from specml.io.options import ReadOptions
from specml.io.reader import read
from specml.io.sources import structures
from specml.io.writer import write
from specml.models.model import load
from specml.spectra import Spectrum
from specml.web import figures
from specml.web.jobs import Job
from specml.web.messages import collected_warnings, reworded
from specml.web.uploads import Upload, Uploads

MOST = 1000  # molecules at a time
Form = Mapping[str, str]


class Result(NamedTuple):
    job: Job
    prediction: Prediction
    unit: str | None
    source: str
    warnings: list[str]


class PredictionPage:
    def __init__(self, jobs: Sequence[Job], uploads: Uploads) -> None:
        self.jobs, self.uploads = {(job.title, job.model): job for job in jobs}, uploads
        self._load, self._predicted = cache(load), lru_cache(4)(self._predict)

    def show(self, form: Form) -> dict[str, Any]:
        """What the template needs."""
        job, prediction, unit, source, warnings = self._result(form)
        firsts = np.unique(prediction.owners, return_index=True)[1]
        shown = prediction[: firsts[MAX_PLOTTED]] if len(firsts) > MAX_PLOTTED else prediction
        cards = [
            {
                "sample": shown.samples[row],
                "status": shown.status[row],
                "text": "\n".join(line.removeprefix("  ") for line in summary.split("\n")[1:]),
            }
            for row, summary in zip(firsts, describe(shown), strict=False)
        ]
        with collected_warnings() as reading:
            try:
                measured = self._measured(form, job, reading)
                plots = list(_plots(shown, unit, measured))
            except InputError as error:
                reading.append(f"No spectrum is laid over the predictions: {error}")
                plots = list(_plots(shown, unit, None))
        for row, plot in plots:
            cards[row] |= plot
        others = [
            (prediction.samples[row], prediction.status[row], prediction.messages[row])
            for row in firsts[MAX_PLOTTED:]
            if prediction.status[row] != "ok" or prediction.samples[row].notes
        ]
        return {
            "source": source,
            "counts": Counter(prediction.status[row] for row in firsts),
            "heading": heading(prediction),
            "warnings": [*warnings, *reading],
            "cards": cards,
            "others": sorted(others, key=lambda other: other[1] != "error"),
        }

    def table(self, form: Form) -> bytes:
        """Every row of the prediction that `show` gives for this form, as CSV."""
        result = self._result(form)
        with tempfile.TemporaryDirectory() as folder:
            write(result.prediction, path := Path(folder) / "specml.csv", result.unit)
            return path.read_bytes()

    def _result(self, form: Form) -> Result:
        if not (job := self.jobs.get((form.get("job", ""), form.get("model", "")))):
            raise InputError("the explorer now offers other models: reload the page")
        upload = self.uploads.chosen(form, "structures")
        if job.takes_boxes and not upload:
            raise InputError("choose a file that holds a periodic box")
        prediction, warnings = self._predicted(
            job.model, upload or form.get("molecules", ""), form.get("solvent") or None
        )
        source = upload.name if upload else "Typed molecules"
        return Result(job, prediction.of_kind(job.kind), form.get("unit"), source, warnings)

    def _predict(
        self, model: str, source: Upload | str, solvent: str | None
    ) -> tuple[Prediction, list[str]]:
        def predicted(found: Iterator[Sample]) -> Prediction:
            if not (samples := list(islice(found, MOST + 1))):
                raise InputError("type a molecule, or choose a file")
            if len(samples) > MOST:
                raise InputError(f"the page takes {MOST:,} molecules; `specml predict` takes more")
            return self._load(model).predict(samples, solvent=solvent)

        with collected_warnings() as warnings:
            if isinstance(source, str):
                prediction = predicted(_typed(source))
            else:
                with source.as_file() as path:
                    options = ReadOptions(targets=False, **source.options)
                    prediction = predicted(structures(path, options))
        messages = map(cache(self._reworded), prediction.messages)
        return replace(prediction, messages=list(messages)), warnings

    def _reworded(self, message: str) -> str:
        """A model that is suggested also gets its job, by which the page lists it."""
        for title, model in self.jobs:
            message = message.replace(
                f" {model} covers it", f" {model}, under “{title}”, covers it"
            )
        return reworded(message)

    def _measured(self, form: Form, job: Job, warnings: list[str]) -> tuple[str, Spectrum] | None:
        if not (job.kind and (upload := self.uploads.chosen(form, "measured"))):
            return None
        with upload.as_file() as path:
            data = read(path, skip_bad=True, allow_mixed_levels=True, **upload.options)
            having = [sample for sample in data if sample.of_kind(job.kind)]
            kinds = sorted({each.kind for sample in data for each in sample.spectra})
        if not (spectrum := having[0].curve(job.kind) if having else None):
            held = f"a spectrum of the kind {' and '.join(kinds)}" if kinds else "no spectrum"
            raise InputError(f"{upload.name} holds {held}, and this job needs {job.kind}")
        if len(having) > 1:
            warnings.append(
                f"{upload.name} holds {len(having):,} spectra. The first, {having[0].id}, is drawn."
            )
        return upload.name, spectrum


def _typed(text: str) -> Iterator[Sample]:
    """On each line a name, or a SMILES and perhaps a label. Nothing here is taken for a file."""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line:
            continue
        first, *label = line.split(maxsplit=1)
        # A name is looked up whole, or "phenol red" would be phenol with the label "red".
        if may_be_name(first) and not first.lower().startswith("inchi="):
            first, label = line, []
        yield smiles.from_text(Sample("".join(label), f"line {number}"), first)


def _plots(
    prediction: Prediction, unit: str | None, measured: tuple[str, Spectrum] | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """For each row that has a spectrum: its figure, and how the measured one compares."""
    rows = [row for row, status in enumerate(prediction.status) if status != "error"]
    if not (prediction.spectrum and rows):
        return
    mean, std = prediction.for_plots(unit)
    scores = fit(measured[1], prediction).scores if measured else None
    for row in rows:
        spectrum = replace(mean, values=mean.values[row])
        overlay = figures.overlay(*measured, spectrum) if measured else None
        figure = figures.figure(spectrum, "predicted", std.values[row], overlay)
        score = None if scores is None else scores[row]
        yield row, {"figure": figure, "overlay": overlay, "score": score}
