import json

import numpy as np

from specml.spectra import Grid, Spectrum
from specml.web.figures import figure

GRID = Grid.uniform(200, 1, 601, "nm")


def ranges(values, std=None):
    layout = json.loads(figure(Spectrum(GRID, values, "epsilon"), "a", std))["layout"]
    return layout["xaxis"]["range"], layout["yaxis"]["range"]


def test_a_transparent_molecule_is_drawn_flat():
    x, y = ranges(1e-3 * np.exp(-(GRID.points - 200) / 5))
    assert x == [200, 800] and y[1] >= 100


def test_an_error_band_does_not_set_the_axes():
    band = 1e4 * np.exp(-(((GRID.points - 300) / 20) ** 2))
    assert ranges(band, std=10 * band + 1e3) == ranges(band)
