"""What a user can ask for. Each job follows from the targets that a model declares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from specml.data.sample import MEASURED
from specml.models.features import Featuriser
from specml.models.file import list_models, locate, read_model
from specml.recipes.defaults import DEFAULT_MODEL
from specml.spectra.kinds import ABSORPTION, EMISSION, IR, RAMAN
from specml.targets import SpectrumTarget

FAR_UV = 200  # nm
UNITS = {
    ABSORPTION: ("nm", "eV", "cm-1", "hartree"),
    EMISSION: ("nm", "eV", "cm-1"),
    IR: ("cm-1", "µm"),
    RAMAN: ("cm-1",),
}
_DRUGS = "caffeine\nCC(=O)Nc1ccc(O)cc1 paracetamol"
_DYES = "CCN(CC)c1ccc2c(C)cc(=O)oc2c1 coumarin 1\nCCN(CC)c1ccc2nc3c(cc(=O)c4ccccc34)oc2c1 Nile red"
_AROMATICS = "anthracene\npyrene"
# Each job's title and example molecules, in the order in which they are listed.
_JOBS = {
    ABSORPTION: ("UV-vis spectrum", _DRUGS),
    EMISSION: ("Fluorescence spectrum", _DYES),
    IR: ("IR spectrum", _AROMATICS),
    RAMAN: ("Raman spectrum", _AROMATICS),
    "dye": ("A dye's colour", _DYES),
    "far-uv": ("Far-UV spectrum", "acetone\nfuran"),
    "water": ("Hydrogen bonds in water", ""),
    "other": ("Other properties", _DRUGS),
}


@dataclass(frozen=True)
class Job:
    """One thing that one model predicts."""

    title: str
    model: str
    label: str  # tells it from other models for the same job
    about: str
    examples: str
    kind: str | None  # of its spectrum, if it has one
    units: tuple[str, ...]
    solvent: str | None  # that the model assumes, if it takes one
    takes_boxes: bool


def list_jobs(own: Sequence[str] = ()) -> list[Job]:
    """Those of the user's `own` models, then of the default one, then of the other shipped ones."""
    names = dict.fromkeys([*own, DEFAULT_MODEL, *list_models()])
    return [job for name in names for job in _jobs_of(name, is_own=name in own)]


def titles(jobs: Sequence[Job]) -> list[str]:
    return [title for title, _ in _JOBS.values() if any(job.title == title for job in jobs)]


def _jobs_of(model: str, is_own: bool) -> Iterator[Job]:
    card = read_model(locate(model))[0]
    targets, representation = card.targets, Featuriser(card.recipe).representation
    takes_boxes = targets.scope == "site"
    label = card.level
    level = "measurements" if card.level == MEASURED else card.level
    about = [card.provenance.get("about"), level and f"Learned from {level}"]
    if not takes_boxes:
        about.append(f"It covers {card.domain}")
    if representation.needs_density:
        label += ", from a density"
        about.append("Without a cube file, each molecule first needs a DFT calculation")
    plain = "water" if takes_boxes else "dye" if targets.band(ABSORPTION)[0] else "other"
    offered = [(_topic(spectrum), spectrum.kind) for spectrum in targets.spectra]
    for topic, kind in offered or [(plain, "")]:
        title, examples = _JOBS[topic]
        yield Job(
            title=title,
            model=model,
            label=model if is_own else f"{label} ({model})",
            about=" ".join(f"{sentence.rstrip('.')}." for sentence in about if sentence),
            examples=examples,
            kind=kind or None,
            units=UNITS.get(kind, ()),
            solvent=representation.solvent,
            takes_boxes=takes_boxes,
        )


def _topic(spectrum: SpectrumTarget) -> str:
    if spectrum.kind == ABSORPTION and spectrum.grid.points_in("nm").max() < FAR_UV:
        return "far-uv"
    return spectrum.kind if spectrum.kind in _JOBS else "other"
