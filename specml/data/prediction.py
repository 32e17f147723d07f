"""What a model says about a list of molecules."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from specml.data.absorption import FLOOR, is_epsilon
from specml.data.sample import MEASURED, Sample
from specml.errors import InputError, some
from specml.files import PathLike
from specml.spectra import Spectrum
from specml.spectra.kinds import ABSORPTION, EMISSION, RAMAN, parse_kind
from specml.spectra.spectrum import DENSITIES, OSCILLATOR_STRENGTH, has_epsilon, parse_quantity
from specml.spectra.sticks import COMPONENTS
from specml.spectra.units import ENERGIES, WAVELENGTHS, convert, parse_unit
from specml.targets import SpectrumTarget, Targets

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PLOTTED, MAX_PLOTTED_SITES = 24, 1_000_000


class Peak(NamedTuple):
    nm: float
    eV: float
    height: float  # ε, where the model has an absolute scale
    in_continuum: bool


@dataclass(frozen=True, eq=False)
class Prediction:
    """One row per input, or per site of it, in input order. Rows with status `error` hold NaN."""

    samples: list[Sample]
    status: list[str]  # ok, out_of_domain or error
    messages: list[str]
    owners: np.ndarray  # [rows]: the number of the input that each belongs to, from 0
    targets: Targets
    arrays: dict[str, np.ndarray]  # the model's outputs [rows, ...], by the name of their target
    labels: dict[str, np.ndarray] = field(default_factory=dict)  # texts, and whole numbers
    derived: dict[str, np.ndarray] = field(default_factory=dict)  # numbers read from a spectrum
    level: str = ""  # of theory of the training data
    solvent: str = ""  # that is assumed where none is given, if the model takes one

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        tally = ", ".join(f"{count:,} {name}" for name, count in Counter(self.status).items())
        values = [f"{each.kind} spectrum" for each in self.targets.spectra]
        values += self.targets.scalar_names
        return f"Prediction({tally or 'no rows'}; {some(values, 6)})"

    def _repr_html_(self) -> str:
        from specml.data.display import ROWS, html_table

        table = self[:ROWS].without_spectra().to_frame()
        return html_table(f"{self!r}. {self.caption}.", table.to_dict("records"), len(self))

    def __getitem__(self, rows: slice) -> "Prediction":
        return self._combine([self], lambda parts: parts[0][rows])

    def take(self, rows: Sequence[int] | np.ndarray) -> "Prediction":
        def pick(parts: list[Any]) -> Any:
            whole = parts[0]
            return (
                [whole[row] for row in rows]
                if isinstance(whole, list)
                else whole[np.array(rows, int)]
            )

        return self._combine([self], pick)

    @classmethod
    def concatenate(cls, batches: Sequence["Prediction"]) -> "Prediction":
        def join(parts: list[Any]) -> Any:
            if isinstance(parts[0], list):
                return [row for part in parts for row in part]
            return np.concatenate(parts)

        return cls._combine(batches, join)

    @staticmethod
    def _combine(batches: Sequence["Prediction"], rule: Any) -> "Prediction":
        changes = {
            name: rule([getattr(batch, name) for batch in batches])
            for name in ("samples", "status", "messages", "owners")
        }
        for name in ("arrays", "labels", "derived"):
            parts = [getattr(batch, name) for batch in batches]
            changes[name] = {key: rule([part[key] for part in parts]) for key in parts[0]}
        return replace(batches[0], **changes)

    def of_kind(self, kind: str | None) -> "Prediction":
        """With the model's spectrum of this kind as the `spectrum`, or with None its first."""
        return self._with_spectra([self.targets.spectrum(parse_kind(kind))]) if kind else self

    def without_spectra(self) -> "Prediction":
        return self._with_spectra([])

    def _with_spectra(self, spectra: list[SpectrumTarget]) -> "Prediction":
        return replace(self, targets=self.targets.model_copy(update={"spectra": spectra}))

    @cached_property
    def spectrum(self) -> Spectrum | None:
        """Values [rows, points], on the model's grid with its frequency scale."""
        return self._scaled(self.targets.spectra[0].name) if self.targets.spectra else None

    @property
    def spectrum_std(self) -> np.ndarray | None:
        spectra = self.targets.spectra
        return self._scaled(f"{spectra[0].name}_std").values if spectra else None

    @property
    def tensor(self) -> np.ndarray | None:
        """[rows, 6, points], in the frame of the input's coordinates."""
        spectra = self.targets.spectra
        return self._scaled("tensor").values if spectra and spectra[0].tensor else None

    def _scaled(self, name: str) -> Spectrum:
        return self.targets.spectra[0].spectrum(self.arrays[name]).scaled(self.frequency_scale)

    @cached_property
    def scalars(self) -> dict[str, np.ndarray]:
        """NAME and NAME_std, the named entries of a head's own arrays, and what is `derived`."""
        found = {
            name + ending: self.arrays["scalars" + ending][:, column]
            for column, name in enumerate(self.targets.scalar_names)
            for ending in ("", "_std")
        }
        for each in self.targets.arrays:
            entries = self.arrays[each.name].reshape(len(self), math.prod(each.shape)).T
            found |= dict(zip(each.columns, entries, strict=False))
        return found | self.derived

    @property
    def relative_uncertainty(self) -> np.ndarray:
        """Each spectrum's summed deviation over its sum, or zero if there are none."""
        if not self.spectrum or self.spectrum_std is None:
            return np.zeros(len(self))
        values = self.spectrum.values + (FLOOR if is_epsilon(self.spectrum) else 0)
        return np.nansum(self.spectrum_std, 1) / np.nansum(values, 1).clip(1e-37)

    @property
    def frequency_scale(self) -> float:
        return self.targets.spectra[0].frequency_scale if self.targets.spectra else 1.0

    @property
    def line_width(self) -> float:
        """In eV."""
        line = self.targets.spectra[0].line if self.targets.spectra else None
        return line.to("eV").fwhm if line else 0.0

    @property
    def onset(self) -> np.ndarray:
        """Where absorption starts, in eV: half a line width below the lowest excitation."""
        return self._energy("lowest_excitation") - self.line_width / 2

    @property
    def continuum(self) -> np.ndarray:
        """The ionisation threshold in eV, above which peaks depend on the basis set."""
        return self._energy("ionisation_threshold")

    def _energy(self, name: str) -> np.ndarray:
        """A scalar in eV, if the model has it in a known unit beside an absorption spectrum."""
        unit = next((each.unit for each in self.targets.scalars if each.name == name), "")
        if unit in ENERGIES and self.spectrum and self.spectrum.kind == ABSORPTION:
            return convert(self.scalars[name], unit, "eV")
        return np.full(len(self), np.nan)

    def view(
        self, unit: str | None = None, quantity: str | None = None, component: str = "average"
    ) -> Spectrum:
        """The spectra in another unit or quantity. A wavelength axis implies ε, and ε implies nm.

        Anything but the model's own quantity is zero below the onset. `component` is `average`,
        `std` for the standard deviation, or one of the tensor's, such as `xx`.
        """
        spectrum = self._component(component)
        unit, quantity = unit and parse_unit(unit), quantity and parse_quantity(quantity)
        if spectrum.quantity is None:
            spectrum = replace(spectrum, quantity=quantity)
        if spectrum.quantity == OSCILLATOR_STRENGTH:
            quantity = quantity or ("epsilon" if unit in WAVELENGTHS else None)
            unit = unit or (None if quantity in (None, *DENSITIES) else "nm")
        if unit:
            spectrum = spectrum.on(spectrum.grid.for_display(unit))
        if quantity and quantity != spectrum.quantity:
            spectrum = self.without_tails(spectrum.to(quantity))
        return spectrum

    def without_tails(self, spectrum: Spectrum) -> Spectrum:
        """Fade from the lowest excitation down to nothing at the onset."""
        above = spectrum.grid.points_in("eV") - self.onset[:, None]
        rise = np.nan_to_num(np.clip(above / max(self.line_width / 2, 1e-9), 0, 1), nan=1)
        return replace(spectrum, values=spectrum.values * np.sin(np.pi / 2 * rise) ** 2)

    def peaks(self) -> list[list[Peak]]:
        """Each row's maxima above its onset, from low energy up. The window's edge is none."""
        spectrum = self._component("average")
        if has_epsilon(spectrum.quantity):
            spectrum = spectrum.to("epsilon")
        nm, ev = spectrum.grid.points_in("nm"), spectrum.grid.points_in("eV")
        # A model of measurements also learns the ripples of their baselines.
        faint, rows = 0.02 if spectrum.quantity == "absorbance" else 1e-3, []
        for values, onset, continuum in zip(
            spectrum.values, self.onset, self.continuum, strict=True
        ):
            found = sorted(replace(spectrum, values=values).peaks(), key=ev.__getitem__)
            real = [i for i in found if not ev[i] < onset and values[i] > faint * np.nanmax(values)]
            rows.append([Peak(nm[i], ev[i], values[i], bool(ev[i] > continuum)) for i in real])
        return rows

    def to_frame(
        self, unit: str | None = None, quantity: str | None = None, component: str = "average"
    ) -> "pd.DataFrame":
        """The prediction table, with the arguments of `view`."""
        import pandas as pd

        text = {
            "id": [sample.id for sample in self.samples],
            "smiles": [sample.smiles for sample in self.samples],
            "status": self.status,
            "message": self.messages,
        }
        labels = {
            name: pd.array(cells, str if cells.dtype == object else "Int64")
            for name, cells in self.labels.items()
        }
        first = {name: labels.pop(name) for name in ["molecule"] if name in labels}
        values = [pd.DataFrame(first | self.scalars | labels, index=range(len(self)))]
        if self.spectrum:
            spectrum = self.view(unit, quantity, component)
            text["quantity"] = [spectrum.quantity or ""] * len(self)
            if spectrum.kind in (EMISSION, RAMAN):  # the axis alone would suggest absorption
                text["kind"] = [spectrum.kind] * len(self)
            values.append(pd.DataFrame(spectrum.values, columns=spectrum.grid.labels, dtype="f4"))
        own = {sample: sample.own_columns() for sample in dict.fromkeys(self.samples)}
        for name in dict.fromkeys(name for columns in own.values() for name in columns):
            heading = f"input_{name}" if name in text or name in values[0] else name
            text[heading] = [own[sample].get(name, "") for sample in self.samples]
        return pd.concat([pd.DataFrame(text, dtype=str), *values], axis=1)

    def plot(
        self,
        path: PathLike | None = None,
        unit: str | None = None,
        quantity: str | None = None,
        *,
        limits: tuple[float, float] | None = None,
        measured: Spectrum | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw the first 24 molecules, or the distributions over all sites, and save to `path`.

        `limits` are those of the x axis, in its unit. `measured` is drawn over each spectrum.
        With Matplotlib's `ax`, all the molecules are drawn there.
        """
        from specml.plotting.overlays import over_prediction
        from specml.plotting.scalars import draw_scalars, draw_site_energies
        from specml.plotting.spectra import Panel, draw_spectra

        if self.spectrum is None and (limits or measured):
            raise InputError("a range or a measured spectrum needs a model that predicts spectra")
        if self.targets.scope == "site":
            if ax:
                raise InputError("the distributions over sites need three axes: leave out ax")
            return draw_site_energies({"predicted": self.scalars}, path)
        shown = self.take(np.flatnonzero(np.array(self.status) != "error")[:MAX_PLOTTED])
        if not shown:
            raise InputError("no molecule has values to plot")
        titles = [
            f"{s.title} in {s.solvent}" if s.solvent and self.solvent else s.title
            for s in shown.samples
        ]
        outside = np.array(shown.status) != "ok"
        if self.spectrum is None:
            return draw_scalars(titles, shown.scalars, outside, path, ax)
        (mean, std), panels = shown.for_plots(unit, quantity), []
        for row, title in enumerate(titles):
            spectrum, others = replace(mean, values=mean.values[row]), []
            if measured and not (ax and row):
                others.append(over_prediction(measured, spectrum, limits))
            panel = Panel(title, spectrum, std.values[row], shown.onset[row], shown.continuum[row])
            warning = shown.messages[row] if outside[row] else ""
            panels.append(replace(panel, warning=warning, others=others))
        return draw_spectra(panels, self.caption, path, limits, ax)

    def for_plots(self, unit: str | None = None, quantity: str | None = None) -> list[Spectrum]:
        """The spectra and their deviations without tails, in the usual unit unless one is given."""
        unit = unit or (None if quantity else self.usual_unit)
        views = [self.view(unit, quantity, part) for part in ("average", "std")]
        own = views[0].quantity == self._component("average").quantity
        return [self.without_tails(view) if own else view for view in views]

    @property
    def usual_unit(self) -> str | None:
        """Chemists read electronic spectra in nm. None stands for the model's own unit."""
        return "nm" if self._component("average").quantity == OSCILLATOR_STRENGTH else None

    @property
    def caption(self) -> str:
        level = "measurements" if self.level == MEASURED else self.level
        caption = f"Predicted by a model of {level}" if level else "Predicted"
        scale = self.frequency_scale
        return caption if scale == 1 else f"{caption}, with frequencies scaled by {scale:g}"

    def _component(self, name: str) -> Spectrum:
        if self.spectrum is None or self.spectrum_std is None:
            raise InputError("this model predicts no spectrum")
        if name in ("average", "std"):
            return (
                self.spectrum
                if name == "average"
                else replace(self.spectrum, values=self.spectrum_std)
            )
        if self.tensor is None or name not in COMPONENTS:
            raise InputError(f"this model predicts no {name} component")
        return replace(self.spectrum, values=self.tensor[:, COMPONENTS.index(name)])
