"""`specml.label`: many calculations, on Dask, with each result saved as soon as it is ready."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from specml.data import store
from specml.data.chemistry import standardise
from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.errors import InputError, require, some, unknown
from specml.files import PathLike
from specml.io.reader import stream
from specml.labelling.almo import AlmoEda
from specml.labelling.journal import Journal
from specml.labelling.method import BASIS, LDA, Method
from specml.parallel import cores, dask_client
from specml.progress import progress
from specml.suffixes import DATASETS

log = logging.getLogger(__name__)
MAX_QUEUED = 1000  # tasks submitted to the scheduler at a time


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
    smiles_column: str | None = None,
    solvent_column: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Compute references for any structures, and write them to the data set `out`.

    Calling it again resumes: finished molecules are kept, and failed ones are tried again.
    `method` is `tddft`, with PySCF, or `almo-eda`, with CP2K, for boxes of water.
    `charge` and `cell` are for structures that state none. `scheduler` is the address of a Dask
    cluster. `smiles_column`, `solvent_column` and `sheet` are as for `specml.read`.
    """
    theory: Method | AlmoEda
    calculate: Callable[[Sample], Sample]
    if method == "almo-eda":
        if solvent or ground_state or functional != LDA:
            raise InputError("almo-eda takes no functional, solvent or --ground-state")
        theory = AlmoEda(basis) if basis else AlmoEda()
        theory.check()
        calculate = theory.calculate
    elif method == "tddft":
        require("pyscf", "label")
        from specml.labelling import calculation

        theory = Method(functional, basis or BASIS, solvent, ground_state, conformers)
        calculation.check(theory)
        calculate = partial(calculation.calculate, method=theory)
    else:
        raise unknown("method", method, ("tddft", "almo-eda"))
    out = Path(out)
    if out.suffix.lower() not in DATASETS:
        raise InputError(f"cannot write {out}: a data set's name must end in .h5")
    columns = {"smiles_column": smiles_column, "solvent_column": solvent_column, "sheet": sheet}
    samples = _standardised(stream(inputs, charge or 0, cell, **columns), solvent)
    journal = Journal(out, str(theory), theory.conformers)
    if out.exists() and not overwrite:
        journal.adopt(samples)
    todo = {journal.path(s): s for s in samples if not (s.error or journal.read(s))}
    log.info(f"Computing {len(todo):,} of {len(samples):,} structures: {theory}")
    failures = {}
    results = _execute(calculate, todo, workers or cores(), scheduler)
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


def _standardised(structures: Iterable[Sample], solvent: str) -> list[Sample]:
    """The samples as they will be computed. Warns of what differs from the input."""
    samples = [replace(standardise(s), density=None, features={}) for s in structures]
    if notes := [f"{s.where}: {note}" for s in samples if not s.error for note in s.notes]:
        log.warning(some(notes, 10, "\n"))
    if solvent:
        return [replace(sample, solvent=solvent) for sample in samples]
    if any(sample.solvent for sample in samples):
        log.warning(
            "The solvent column is not used: these are in vacuum unless --solvent is given."
        )
    return samples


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

        submit(MAX_QUEUED)
        for future in running:
            path = paths.pop(future.key)
            try:
                yield path, future.result()
            except distributed.KilledWorker:
                yield path, todo[path].failed("it killed several workers: is there enough memory?")
            except Exception as error:
                yield path, todo[path].failed(f"{type(error).__name__}: {error}")
            submit(1)
