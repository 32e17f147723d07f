"""`specml.label`: many calculations, on Dask, with each result kept as soon as it is there."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from specml.data import store
from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.errors import InputError, require, some, unknown
from specml.files import PathLike
from specml.io.reader import stream
from specml.labelling.almo import AlmoEda
from specml.labelling.method import BASIS, LDA, Method
from specml.parallel import cores, dask_client
from specml.progress import progress
from specml.suffixes import DATASETS

log = logging.getLogger(__name__)
QUEUED = 1000  # tasks with the scheduler at a time


def label(
    inputs: Any,
    out: PathLike,
    *,
    method: str = "tddft",
    functional: str = LDA,
    basis: str | None = None,
    cell: Sequence[float] | None = None,
    solvent: str = "",
    charge: int | None = None,
    ground_state: bool = False,
    conformers: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Dataset:
    """Compute references for any structures, and write them to the data set `out`.

    Calling it again resumes: finished molecules are kept, and failed ones are tried again.
    `method` is `tddft`, with PySCF, or `almo-eda`, with CP2K, for boxes of water.
    `charge` and `cell` are for structures that state none. `scheduler` is the address of a Dask
    cluster.
    """
    theory: Method | AlmoEda
    if method == "almo-eda":
        if solvent or ground_state or functional != LDA:
            raise InputError("almo-eda takes no functional, solvent or --ground-state")
        theory = AlmoEda(basis) if basis else AlmoEda()
    elif method == "tddft":
        require("pyscf", "label")
        theory = Method(functional, basis or BASIS, solvent, ground_state, conformers)
    else:
        raise unknown("method", method, ("tddft", "almo-eda"))
    out = Path(out)
    if out.suffix.lower() not in DATASETS:
        raise InputError(f"cannot write {out}: a data set's name must end in .h5")
    theory.check()
    samples = [replace(s, density=None, features={}) for s in stream(inputs, charge or 0, cell)]
    if not solvent and any(sample.solvent for sample in samples):
        log.warning(
            "The solvent column is not used: these are in vacuum unless --solvent is given."
        )
    journal = Journal(out, theory)
    if out.exists() and not overwrite:
        journal.adopt(samples)
    todo = {journal.path(s): s for s in samples if not (s.error or journal.has(s))}
    log.info(f"Computing {len(todo):,} of {len(samples):,} structures: {theory}")
    failures = {}
    results = _execute(theory.calculate, todo, workers or cores(), scheduler)
    for path, result in progress(results, "Labelling", len(todo)):
        if result.error:
            failures[path] = result.error
        else:
            store.save([result], path)
    store.save((journal.result(sample, failures) for sample in samples), out)
    shutil.rmtree(journal.folder, ignore_errors=True)
    data = Dataset.open(out)
    if data.rejected:
        causes = some([f"{s.where}: {s.error}" for s in data.rejected], 10, "\n  ")
        log.warning(
            f"{len(data.rejected)} failed, and are recorded with their reasons:\n  {causes}"
        )
    return data


class Journal:
    """A folder beside the output, with a small data set file for each finished calculation."""

    def __init__(self, out: Path, method: Method | AlmoEda) -> None:
        self.out, self.method, self.folder = out, method, out.with_name(f"{out.name}.partial")

    def path(self, sample: Sample) -> Path:
        """Named after all that decides the result, so an edited input is computed anew."""
        structure = (
            sample.smiles if sample.positions is None else [a.tolist() for a in sample.geometry]
        )
        key = repr((str(self.method), self.method.conformers, structure, sample.charge))
        key += "" if sample.cell is None else repr(sample.cell.tolist())
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.h5"

    def has(self, sample: Sample) -> bool:
        return self.path(sample).exists()

    def adopt(self, samples: list[Sample]) -> None:
        """Take back the results in an existing output, provided that none would be lost."""
        wanted = {sample.id: sample for sample in samples if not sample.error}
        earlier = Dataset.open(self.out)
        for old in earlier:
            if not (
                old.id in wanted and old.level == str(self.method) and _same(wanted[old.id], old)
            ):
                raise InputError(
                    f"{self.out} already holds other data ({old.id}, {old.level or 'no level'}): "
                    "replace it with --overwrite, or choose another name"
                )
        for old in earlier:
            store.save([old], self.path(wanted[old.id]))

    def result(self, sample: Sample, failures: dict[Path, str]) -> Sample:
        if sample.error or not self.has(sample):
            return sample.failed(failures.get(self.path(sample)))
        found = Dataset.open(self.path(sample))[0]
        own = {name: getattr(sample, name) for name in ("id", "place", "split", "fold")}
        computed = {k: v for k, v in found.columns.items() if k in ("homo", "lumo", "geometry")}
        return replace(found, **own, columns=sample.columns | computed)


def _same(sample: Sample, old: Sample) -> bool:
    moved = sample.positions is not None and sample.positions.tolist() != old.geometry[1].tolist()
    moved = moved or not np.array_equal(sample.cell, old.cell)  # type: ignore[arg-type]
    return (sample.smiles, sample.charge) == (old.smiles, old.charge) and not moved


def _execute(
    function: Callable[[Sample], Sample],
    todo: dict[Path, Sample],
    workers: int,
    scheduler: str | None,
) -> Iterator[tuple[Path, Sample]]:
    """Results as they finish. Dask restarts a worker that dies, and gives its task to another."""
    if not todo or (not scheduler and min(workers, len(todo)) == 1):
        yield from ((path, function(sample)) for path, sample in todo.items())
        return
    distributed = require("distributed", "label")
    with dask_client(scheduler, min(workers, len(todo))) as client:
        waiting, paths, running = iter(todo), {}, distributed.as_completed()

        def submit(count: int) -> None:
            for path in islice(waiting, count):
                future = client.submit(function, todo[path], pure=False)
                paths[future.key] = path
                running.add(future)

        submit(QUEUED)
        for future in running:
            path = paths.pop(future.key)
            try:
                yield path, future.result()
            except distributed.KilledWorker:
                yield path, todo[path].failed("it killed several workers: is there enough memory?")
            except Exception as error:
                yield path, todo[path].failed(f"{type(error).__name__}: {error}")
            submit(1)
