"""A kernel or tree regressor behind the same interface as a network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from specml.data.sample import Features
from specml.errors import InputError
from specml.models.pretrained import Pretrained
from specml.models.regressors import Estimate, Regressor
from specml.models.selection import select
from specml.nn.layers import Batch
from specml.nn.predictor import Predictor
from specml.nn.uncertainty import on_scale_of
from specml.recipes import REGRESSORS, Recipe
from specml.spectra.units import find_unit
from specml.targets import Targets

FITTED = "fitted_"  # before the names of its arrays, as buffers
REMOTE = 8.0  # standard deviations at which a descriptor is clipped


class FrozenOutputs(nn.Module):
    """A network's scalars in their own units, with wavelengths also as energies and the reverse."""

    def __init__(self, network: Predictor) -> None:
        super().__init__()
        self.network = network.requires_grad_(False)

    @torch.no_grad()
    def forward(self, batch: Batch, fit: bool = False) -> Tensor:
        targets, source = self.network.targets, torch.zeros_like(batch["size"])
        values = targets.decoded(
            self.network.eval()(batch | {"source": source})["scalars"].cpu().numpy()
        )[0]
        on_axis = [bool(find_unit(each.unit)) for each in targets.scalars]
        return torch.from_numpy(np.hstack([values, 1 / values[:, on_axis].clip(min=1e-3)]))


class Regression(Predictor):
    """It learns standardised scalars, and spectra in units of the usual scale for their size."""

    def __init__(
        self, recipe: Recipe, targets: Targets, vector: str, frozen: Predictor | None = None
    ) -> None:
        super().__init__(targets)
        assert recipe.regressor
        self.regressor: Regressor = REGRESSORS.build(recipe.regressor)
        self.selection, self.vector = recipe.selection, vector
        self.pretrained: nn.Module | None = None
        if frozen and frozen.networks:
            self.build_on(frozen)
        if targets.spectra and not self.regressor.takes_spectra:
            raise InputError(
                f"{recipe.regressor.name} learns scalars only: use krr, or target.spectrum=false"
            )

    def build_on(self, frozen: Predictor) -> None:
        """Take the inputs from a network."""
        takes_outputs = self.regressor.takes_outputs
        self.pretrained = (
            FrozenOutputs(frozen) if takes_outputs else Pretrained(frozen, self.vector)
        )

    @property
    def fitted(self) -> Features:
        buffers = self.named_buffers()
        return {k.removeprefix(FITTED): v.cpu().numpy() for k, v in buffers if k.startswith(FITTED)}

    @property
    def size(self) -> int:
        return sum(array.size for array in self.fitted.values())

    def load_state_dict(self, state_dict: Mapping[str, Any], *rest: Any, **more: Any) -> Any:
        for name in filter(lambda name: name.startswith(FITTED), state_dict):
            self.register_buffer(name, torch.empty_like(state_dict[name]))
        return super().load_state_dict(state_dict, *rest, **more)

    def fit(self, batch: Batch, names: list[str]) -> list[str]:
        """Fit to one batch of everything. If the columns have `names`, return those that were
        selected: from then on it expects these alone.
        """
        if self.vector not in batch and not self.pretrained:
            raise InputError("a regressor needs a representation that is a vector, such as ecfp")
        mean, deviation = self.statistics.of_scalars
        targets = [(batch["scalars"] - mean) / deviation]
        for n, each in enumerate(self.targets.spectra):
            scale = self.statistics.usual_scale(n, batch["size"])
            values = on_scale_of(
                scale.expand_as(batch[each.name]) / len(each.points),
                batch[each.name],
                batch[f"{each.name}_has_scale"],
            )
            targets.append((values - (batch["baseline"] if each.baseline else 0)) / scale)
        x, y, chosen = self._inputs(batch, fit=True), torch.cat(targets, 1).double().numpy(), []
        if self.selection:
            known = np.flatnonzero(np.isnan(x).mean(0) < 0.1)
            filled = np.where(np.isnan(x[:, known]), np.nanmean(x[:, known], 0, float), x[:, known])
            centre, spread = filled.mean(0), filled.std(0)
            spread[spread <= 1e-7 * np.abs(centre)] = np.inf  # constant, but for rounding
            best = select(
                (filled - centre) / spread, y, self.selection.correlation, self.selection.features
            )
            if not len(best):
                raise InputError("no descriptor varies among the training molecules")
            chosen = known[best]
            self._keep({"centre": centre[best], "spread": spread[best], "chosen": chosen})
        self.regressor.check(len(x), len(chosen) or x.shape[1])
        self._keep(self.regressor.fit(self.standardised(x), y))
        if not (names and self.selection):
            return []
        self._keep({"chosen": np.arange(len(chosen))})
        return [names[column] for column in chosen]

    def _inputs(self, batch: Batch, fit: bool = False) -> np.ndarray:
        return (
            (self.pretrained(batch, fit) if self.pretrained else batch[self.vector]).cpu().numpy()
        )

    def _keep(self, arrays: Features) -> None:
        for name, array in arrays.items():
            self.register_buffer(FITTED + name, torch.as_tensor(array))

    def standardised(self, x: np.ndarray) -> np.ndarray:
        """The selected columns, scaled. One that is undefined gets the training mean."""
        if not self.selection:
            return np.nan_to_num(x)
        fitted = self.fitted
        x = x[:, fitted["chosen"]]
        return np.nan_to_num((x - fitted["centre"]) / fitted["spread"]).clip(-REMOTE, REMOTE)

    def estimate(self, x: np.ndarray) -> Estimate:
        return self.regressor.predict(self.fitted, self.standardised(x))

    def uncalibrated(self, batch: Batch) -> Batch:
        mean, deviation = self.statistics.of_scalars
        widths = [len(mean), *(len(each.points) for each in self.targets.spectra)]
        estimates = self.estimate(self._inputs(batch))
        values, stds = (torch.from_numpy(array).to(mean).split(widths, 1) for array in estimates)
        predicted = {"scalars": values[0] * deviation + mean, "scalars_std": stds[0] * deviation}
        for n, each in enumerate(self.targets.spectra):
            scale = self.statistics.usual_scale(n, batch["size"])
            spectrum = values[n + 1] * scale + (batch["baseline"] if each.baseline else 0)
            predicted[each.name] = (
                spectrum.clamp(min=0) if self.regressor.non_negative else spectrum
            )
            predicted[f"{each.name}_std"] = stds[n + 1] * scale
        return predicted
