"""The spectrum of a mixture of conformers in thermal equilibrium."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from specml.data.sample import FREE_ENERGY, MEASURED, Sample
from specml.errors import InputError, some
from specml.spectra import Spectrum, Sticks
from specml.spectra.kinds import EMISSION

log = logging.getLogger(__name__)
BOLTZMANN = 3.166811563e-6  # hartree per kelvin


def averaged(samples: Iterable[Sample], temperature: float) -> list[Sample]:
    """One sample for each molecule, in the place of its first conformer."""
    if not 0 < temperature < np.inf:
        raise InputError(f"the temperature is {temperature:g} K, but must be above zero")
    groups: dict[Any, list[Sample]] = {}
    for number, sample in enumerate(samples):
        computed = sample.positions is not None and sample.spectra and sample.level != MEASURED
        groups.setdefault(_molecule(sample) if computed else number, []).append(sample)
    if all(len(group) == 1 for group in groups.values()):
        log.warning("Averaged nothing: no two inputs are conformers at one level of theory")
    return [_mixture(g, temperature) if len(g) > 1 else g[0] for g in groups.values()]


def _molecule(sample: Sample) -> tuple[Any, ...]:
    """The InChIKey tells stereoisomers apart, but not resonance forms."""
    from rdkit import Chem, rdBase

    from specml.data.smiles import parse_smiles

    with rdBase.BlockLogs():
        key = sample.smiles and Chem.MolToInchiKey(parse_smiles(sample.smiles))
    return sample.known.skeleton, key, sample.charge, sample.solvent, sample.level.lower()


def _mixture(conformers: list[Sample], temperature: float) -> Sample:
    """The lowest conformer, with the weighted spectra of them all."""
    energies = np.array([each.scalar(FREE_ENERGY) for each in conformers])
    if lacking := [c.where for c, e in zip(conformers, energies, strict=True) if np.isnan(e)]:
        raise InputError(
            f"{some(lacking)}: no free energy to weight this conformer by. Run a frequency job, "
            f"or join a table with the columns id and {FREE_ENERGY}"
        )
    weights = np.exp((energies.min() - energies) / (BOLTZMANN * temperature))
    weights /= weights.sum()
    lowest, spectra = conformers[energies.argmin()], []
    for kind in dict.fromkeys(each.kind for c in conformers for each in c.spectra):
        parts = [part for c in conformers if (part := c.of_kind(kind))]
        if kind == EMISSION:
            log.warning(f"{lowest.id}: left out emission, which excited states' energies weight")
        elif len(parts) < len(conformers) or len({(type(p), p.source) for p in parts}) > 1:
            log.warning(f"{lowest.id}: left out {kind}, which not every conformer has at one level")
        else:
            spectra.append(_weighted(parts, weights))
    shares = [f"{conformers[n].id} {weights[n]:.1%}" for n in np.argsort(-weights)]
    log.info(f"Averaged {len(conformers)} conformers at {temperature:g} K: {some(shares, 10)}")
    columns = lowest.columns | {"conformers": str(len(conformers))}
    return replace(lowest, spectra=tuple(spectra), columns=columns, density=None, features={})


def _weighted(parts: Sequence[Any], weights: np.ndarray) -> Spectrum | Sticks:
    """Sticks stay sticks. They lose their dipoles, as each conformer has its own axes."""
    pairs = list(zip(weights, parts, strict=True))
    if isinstance(parts[0], Spectrum):
        first, *rest = (weight * part for weight, part in pairs)
        return sum(rest, first)
    positions = np.concatenate([part.positions for part in parts])
    strengths = np.concatenate([weight * part.strengths for weight, part in pairs])
    reach = min((part.complete_to for part in parts if part.complete_to), default=None)
    order = positions.argsort()
    return Sticks(positions[order], strengths[order], None, parts[0].kind, reach, parts[0].source)
