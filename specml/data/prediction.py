"""What a model says about a list of molecules."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import PathLike
from specml.spectra import Spectrum
from specml.spectra.spectrum import DENSITIES, OSCILLATOR_STRENGTH, has_epsilon, parse_quantity
from specml.spectra.sticks import COMPONENTS
from specml.spectra.units import WAVELENGTHS, parse_unit

if TYPE_CHECKING:
    import pandas as pd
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
    spectrum: Spectrum | None = None  # values [rows, points], on the model's grid
    spectrum_std: np.ndarray | None = None  # [rows, points]
    tensor: np.ndarray | None = None  # [rows, 6, points], in the frame of the input's coordinates
    scalars: dict[str, np.ndarray] = field(default_factory=dict)  # NAME and NAME_std
    labels: dict[str, np.ndarray] = field(default_factory=dict)  # texts, and molecules from 1
    novelty: np.ndarray | None = None  # [rows], 1 for a typical validation molecule
    frequency_scale: float = 1.0  # that was applied to the model's own axis
    line_width: float = 0.0  # eV
    level: str = ""  # of theory of the training data

    def __len__(self) -> int:
        return len(self.samples)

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
        first = batches[0]
        changes = {
            name: rule([getattr(batch, name) for batch in batches])
            for name in ("samples", "status", "messages", "spectrum_std", "tensor", "novelty")
            if getattr(first, name) is not None
        }
        changes["scalars"] = {n: rule([b.scalars[n] for b in batches]) for n in first.scalars}
        changes["labels"] = {n: rule([b.labels[n] for b in batches]) for n in first.labels}
        if first.spectrum:
            values = rule([batch.spectrum.values for batch in batches if batch.spectrum])
            changes["spectrum"] = replace(first.spectrum, values=values)
        return replace(first, **changes)

    def without_spectra(self) -> "Prediction":
        return replace(self, spectrum=None, spectrum_std=None, tensor=None)

    @property
    def per_site(self) -> bool:
        """Whether rows are the sites of boxes, and not molecules."""
        return "molecule" in self.labels

    @property
    def onset(self) -> np.ndarray:
        """Where absorption starts, in eV: half a line width below the lowest excitation."""
        return (
            self.scalars.get("lowest_excitation", np.full(len(self), np.nan)) - self.line_width / 2
        )

    @property
    def continuum(self) -> np.ndarray:
        """The ionisation threshold in eV, above which peaks depend on the basis set."""
        return self.scalars.get("ionisation_threshold", np.full(len(self), np.nan))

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
            values.append(pd.DataFrame(spectrum.values, columns=spectrum.grid.labels, dtype="f4"))
        own = {sample: sample.own_columns() for sample in dict.fromkeys(self.samples)}
        for name in dict.fromkeys(name for columns in own.values() for name in columns):
            heading = f"input_{name}" if name in text or name in values[0] else name
            text[heading] = [own[sample].get(name, "") for sample in self.samples]
        return pd.concat([pd.DataFrame(text, dtype=str), *values], axis=1)

    def plot(
        self, path: PathLike | None = None, unit: str | None = None, quantity: str | None = None
    ) -> "Figure":
        """Draw the first 24 molecules, or the distributions over all sites, and save the figure
        if a path is given.
        """
        from specml.plotting.spectra import Panel, draw_spectra

        if self.spectrum is None:
            from specml.plotting.scalars import draw_scalars, draw_site_energies

            if self.per_site:
                return draw_site_energies({"predicted": self.scalars}, path)
            shown = self.take(np.flatnonzero(np.array(self.status) != "error")[:MAX_PLOTTED])
            return draw_scalars([sample.title for sample in shown.samples], shown.scalars, path)
        rows = [row for row, status in enumerate(self.status) if status != "error"][:MAX_PLOTTED]
        if not rows:
            raise InputError("no molecule has a spectrum to plot")
        shown = self[: rows[-1] + 1]
        mean, std = shown.for_plots(unit, quantity)
        panels = [
            Panel(
                title=shown.samples[row].title,
                spectrum=replace(mean, values=mean.values[row]),
                std=std.values[row],
                onset=shown.onset[row],
                continuum=shown.continuum[row],
                warning=shown.messages[row] if shown.status[row] != "ok" else "",
            )
            for row in rows
        ]
        return draw_spectra(panels, self.caption, path)

    def for_plots(self, unit: str | None = None, quantity: str | None = None) -> list[Spectrum]:
        """The spectra and their deviations, in the usual unit unless one is given,
        without tails.
        """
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
        caption = f"Predicted by a model of {self.level}" if self.level else "Predicted"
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
