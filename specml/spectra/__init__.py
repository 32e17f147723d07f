"""Grids, units, sticks, line shapes, binning and resampling."""

from specml.spectra.grid import Grid
from specml.spectra.spectrum import Spectrum
from specml.spectra.sticks import LineShape, Sticks

__all__ = ["Grid", "LineShape", "Spectrum", "Sticks"]
