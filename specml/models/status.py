"""Each row's status and message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from specml.data.environments import has_chromophore, kinds_in
from specml.data.prediction import Prediction
from specml.data.sample import DERIVED_SCALARS, Features, Sample
from specml.models.alternatives import Alternatives
from specml.models.domain import Domain
from specml.nn.heads import Head
from specml.representations.base import Representation
from specml.spectra.kinds import ABSORPTION, EMISSION, IR, RAMAN
from specml.targets import LOG_EPSILON, Targets

VACUUM_UV = 200  # nm, under which saturated molecules have bands too
# A neutral π system no larger than phenol's absorbs under 320 nm, unless a lone pair lies high.
SMALL_SYSTEM, SMALL_BAND = 7, 320
HIGH_LONE_PAIRS = {"N2", "S1", "Se1"}  # as in azo, nitroso and thiocarbonyl compounds


def judge(
    domain: Domain,
    representation: Representation,
    prediction: Prediction,
    features: Sequence[Features],
    heads: Sequence[Head],
) -> Prediction:
    """The prediction with its statuses and messages, and without the bands that cannot exist.

    `features` has an entry for each input, which may own several rows. Scores use the model's own
    values, which are kept as `network_scalars`.
    """
    targets, arrays = prediction.targets, dict(prediction.arrays)
    raw, uncertainties = arrays["scalars"], prediction.relative_uncertainty
    arrays |= {"network_scalars": raw.copy(), "network_scalars_std": arrays["scalars_std"].copy()}
    bands = [n for n, each in enumerate(targets.scalars) if each.kind in (ABSORPTION, EMISSION)]
    in_nm = [n for n in bands if targets.scalars[n].unit == "nm"]
    given = {name for head in heads for name in head.scalars}  # which follow from the same states
    bands += [n for n, name in enumerate(targets.scalar_names) if name in given]
    in_solution = targets.band(EMISSION)[0]  # and so with no vacuum UV
    status, messages, alternatives = [], [], Alternatives(domain, targets)
    starts, counts = np.unique(prediction.owners, return_index=True, return_counts=True)[1:]
    for row, count, own in zip(starts.tolist(), counts.tolist(), features, strict=True):
        sample = prediction.samples[row]
        if sample.error:
            status += ["error"] * count
            cause = f"{sample.place}: {sample.error}".removeprefix(": ")
            messages += ["; ".join([cause, *alternatives.advice(sample)])] * count
            continue
        reasons, facts = representation.warnings(own), sample.known
        if targets.scope == "molecule":
            reasons += domain.reasons_outside(sample, uncertainties[row], arrays["novelty"][row])
            reasons += _unphysical(sample, targets, raw[row].tolist(), "masses" in own)
        notes = [*sample.notes, *representation.notes(sample, own)]
        colourless = in_nm and not has_chromophore(facts.environments, facts.conjugation)
        below = raw[row, in_nm] < VACUUM_UV
        if colourless and (targets.spectra or in_solution or not below.all()):
            arrays["scalars"][row, bands] = arrays["scalars_std"][row, bands] = np.nan
            for name in (each.name for each in targets.spectra if each.kind == EMISSION):
                arrays[name][row] = arrays[f"{name}_std"][row] = np.nan
            verdict = f"no chromophore: it is colourless, with no band above {VACUUM_UV} nm"
            if targets.spectra:  # which are still right
                notes.append(verdict)
            else:
                reasons = [verdict]
        elif in_solution and below.any():
            reasons.append(f"its maximum lies below {VACUUM_UV} nm, where nothing was measured")
        unusual = domain.unusual_traits(representation.traits(own)) if domain.traits else {}
        if (reasons or unusual) and not colourless:
            notes = alternatives.advice(sample) + notes
        for site in range(count) if unusual else [0]:
            found = reasons + [reason for reason, rows in unusual.items() if rows[site]]
            status += ["out_of_domain" if found else "ok"] * (1 if unusual else count)
            messages += ["; ".join(found + notes)] * (1 if unusual else count)
    return replace(prediction, status=status, messages=messages, arrays=arrays)


def _unphysical(
    sample: Sample, targets: Targets, scalars: list[float], has_masses: bool
) -> Iterator[str]:
    facts = sample.known
    for target, value in zip(targets.scalars, scalars, strict=True):
        is_band = target.kind in (ABSORPTION, EMISSION) and target.unit not in (LOG_EPSILON, "")
        if value <= 0 and (is_band or target.name in DERIVED_SCALARS):
            yield f"unphysical: {target.name} is {value:.2f} {target.unit}"
        elif (
            (target.kind, target.unit, sample.charge) == (ABSORPTION, "nm", 0)
            and facts.environments
            and facts.conjugation <= SMALL_SYSTEM
            and value > SMALL_BAND
            and HIGH_LONE_PAIRS.isdisjoint(kinds_in(facts.environments))
        ):
            yield f"{value:.0f} nm is unlikely for {facts.conjugation} conjugated atoms"
    if any(each.kind in (IR, RAMAN) for each in targets.spectra):
        in_smiles = re.search(r"\[\d", sample.smiles)
        if in_smiles and has_masses:
            yield "isotopes: their masses place the bands, but the intensities may be off twofold"
        elif in_smiles or sample.isotopes is not None:
            yield "isotopes: they would move the bands, but the model ignores them"
