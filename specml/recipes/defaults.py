"""Which shipped model or recipe serves where the user names none."""

from specml.errors import InputError
from specml.spectra import Spectrum
from specml.spectra.kinds import EMISSION, IR, RAMAN

DEFAULT_MODEL = "uv-vis"
DYE_MODEL = "lambda-max"
DEFAULT_RECIPE = "hamiltonian"  # for coordinates, or computed transitions
FOR_SITES, FOR_SPECTRA = "water-pairs", "fingerprint-mlp"
FOR_FEW_SCALARS, FOR_SCALARS = "krr", "pi-network"
CANDIDATES = ("dye-gp", "gpr", "xgboost", "krr")  # among which cross-validation chooses
LINE = "line"  # the regressor that fine-tuning has to beat


def model_for(spectrum: Spectrum) -> str:
    """The shipped model that covers a spectrum's kind and range."""
    wavelengths = spectrum.grid.points_in("nm")
    if spectrum.kind in (EMISSION, RAMAN):
        raise InputError(f"no shipped model predicts {spectrum.kind} spectra: give --model")
    if spectrum.kind == IR:
        return "ir-pah"
    return "xuv" if wavelengths.max() < 130 else "uv" if wavelengths.min() < 185 else DEFAULT_MODEL
