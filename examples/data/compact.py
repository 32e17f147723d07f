"""Shrink a labelled data set for the repository: no densities, and sticks rounded so they compress.

    python examples/data/compact.py IN.h5 OUT.h5

Energies keep 0.2 meV and dipoles 0.0005 atomic units, far below the method's own error.
"""

import sys
from dataclasses import replace

import numpy as np

import specml


def rounded(values, bits):
    return (np.round(values * 2**bits) / 2**bits + 0).astype(np.float32)


def compact(sample):
    energies, dipoles = rounded(sample.sticks.positions, 16), rounded(sample.sticks.dipoles, 10)
    return replace(sample, density=None, spectra=(specml.Sticks.from_dipoles(energies, dipoles),))


specml.Dataset([compact(sample) for sample in specml.read(sys.argv[1])]).save(sys.argv[2])
