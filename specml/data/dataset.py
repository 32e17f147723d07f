"""An ordered collection of samples."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, overload

from specml.data.elements import SYMBOLS
from specml.data.prediction import MAX_PLOTTED
from specml.data.sample import Sample
from specml.errors import InputError, unknown
from specml.files import PathLike
from specml.spectra import Spectrum, Sticks
from specml.spectra.kinds import VIBRATIONAL, parse_kind

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)
_SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


def split_name(text: str) -> str:
    name = text.strip().lower()
    return _SPLIT_NAMES.get(name, name)


class Dataset(Sequence[Sample]):
    """Usable samples, in memory or read lazily from a file. The unusable ones are `rejected`."""

    def __init__(self, samples: Sequence[Sample], indices: Iterable[int] | None = None) -> None:
        self._samples = samples
        self._header = getattr(samples, "header", samples.__getitem__)
        self.rejected: list[Sample] = []
        if indices is None:
            headers = [self._header(index) for index in range(len(samples))]
            self.rejected = [header for header in headers if header.error]
            indices = (index for index, header in enumerate(headers) if not header.error)
        self._indices = list(indices)

    @classmethod
    def open(cls, path: PathLike) -> "Dataset":
        from specml.data.store import StoredSamples

        return cls(StoredSamples(path))

    def save(self, path: PathLike) -> None:
        from specml.data.store import save

        save(chain(self, self.rejected), path)

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[Sample]:
        return (self._samples[index] for index in self._indices)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...
    def __getitem__(self, index: int | slice) -> "Sample | Dataset":
        if isinstance(index, slice):
            return Dataset(self._samples, self._indices[index])
        return self._samples[self._indices[index]]

    def __repr__(self) -> str:
        return f"Dataset({len(self):,} samples)"

    def _repr_html_(self) -> str:
        from specml.data.display import ROWS, html_table, sample_row

        return html_table(repr(self), [sample_row(sample) for sample in self[:ROWS]], len(self))

    def to_frame(self, unit: str | None = None, quantity: str | None = None) -> "pd.DataFrame":
        """A row for each spectrum, with sticks broadened, as `specml.write` would save it."""
        import pandas as pd

        from specml.data.frames import dataset_frames, with_numbers

        frames = list(dataset_frames(self, unit, quantity)) or [pd.DataFrame()]
        return with_numbers(pd.concat(frames, ignore_index=True))

    def plot(
        self,
        path: PathLike | None = None,
        unit: str | None = None,
        quantity: str | None = None,
        *,
        kind: str | None = None,
        frequency_scale: float = 1.0,
        **options: Any,
    ) -> "Figure":
        """Draw the first 24 spectra, a panel each unless `overlay` is true.

        `frequency_scale` is for computed vibrations. `Prediction.plot` has `limits` and `ax`.
        """
        from specml.plotting.overlays import draw_named

        found = list(islice(self._named_spectra(kind, frequency_scale), MAX_PLOTTED + 1))
        if not found:
            raise InputError(f"there is no {kind or 'measured or computed'} spectrum to draw")
        if len(found) > MAX_PLOTTED:
            log.warning(f"Drew only the first {MAX_PLOTTED} spectra, of {len(self):,} samples")
        return draw_named(found[:MAX_PLOTTED], path, unit, quantity, **options)

    def _named_spectra(self, kind: str | None, scale: float) -> Iterator[tuple[str, Spectrum]]:
        for sample in self:
            wanted = [each for each in sample.spectra if not kind or each.kind == parse_kind(kind)]
            for each in wanted:
                notes = [each.kind] if len(wanted) > 1 else []
                if count := sample.columns.get("conformers"):
                    notes.append(f"{count} conformers")
                if sample.columns.get("status") == "out_of_domain":
                    notes.append("out of domain")
                if isinstance(each, Sticks):
                    each = each.broaden().scaled(scale if each.kind in VIBRATIONAL else 1)
                yield f"{sample.title[:28]} ({', '.join(notes)})" if notes else sample.title, each

    def boltzmann_average(self, temperature: float = 298.15) -> "Dataset":
        """With each molecule's conformers as one sample, weighted by `free_energy_hartree`."""
        from specml.data.boltzmann import averaged

        return Dataset([*averaged(self, temperature), *self.rejected])

    def headers(self) -> list[Sample]:
        """The samples without their arrays, which is much faster for a file."""
        return [self._header(index) for index in self._indices]

    def take(self, indices: Iterable[int]) -> "Dataset":
        return Dataset(self._samples, (self._indices[index] for index in indices))

    def subset(self, split: str) -> "Dataset":
        """The samples whose `split` column has this name."""
        splits, name = [header.split for header in self.headers()], split_name(split)
        if not any(splits):
            raise InputError(f"the data has no split column, so no {split!r} samples")
        if name not in splits:
            raise unknown("split", split, set(splits) - {""})
        return self.take(index for index, own in enumerate(splits) if own == name)

    def info(self) -> dict[str, Any]:
        """What the data set holds."""
        counts: dict[str, Counter[str]] = {
            name: Counter() for name in ("splits", "folds", "levels", "contents", "columns")
        }
        for sample in self:
            counts["splits"].update([sample.split] if sample.split else [])
            counts["folds"].update([] if sample.fold is None else [str(sample.fold)])
            counts["levels"].update([sample.level] if sample.level else [])
            counts["contents"].update(_contents(sample))
            counts["columns"].update(name for name, text in sample.columns.items() if text)
        facts = [header.known for header in self.headers()]
        sizes = [fact.heavy_atoms for fact in facts]
        return {
            "samples": len(self),
            "molecules": len({fact.skeleton for fact in facts}),
            "elements": [SYMBOLS[z] for z in sorted({z for fact in facts for z in fact.elements})],
            "heavy_atoms": [min(sizes, default=0), max(sizes, default=0)],
            **{name: dict(count) for name, count in counts.items()},
            "rejected": [f"{sample.where}: {sample.error}" for sample in self.rejected],
        }


def _contents(sample: Sample) -> Iterator[str]:
    if sample.smiles:
        yield "SMILES"
    if sample.positions is not None:
        yield "geometry"
    for each in sample.spectra:
        if isinstance(each, Sticks):
            yield f"{each.kind} sticks" + ("" if each.dipoles is None else " with dipoles")
        else:
            yield f"{each.kind} spectrum ({each.quantity or 'quantity not given'}) on {each.grid}"
    if sample.baseline:
        yield "baseline spectrum"
    if sample.cell is not None:
        yield "periodic cell"
    yield from (f"{name} of each site" for name in sample.sites)
    if sample.pair_energies is not None:
        yield "pair energies"
    if sample.orbital_energies is not None:
        yield "orbital energies"
    if sample.density:
        yield "density"
    yield from (f"features of {key}" for key in sample.features)
