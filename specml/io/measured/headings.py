"""What the words in an instrument's file say about its unit, quantity and kind."""

import re
import unicodedata
from collections.abc import Iterable

from specml.spectra.kinds import ABSORPTION, EMISSION, IR, RAMAN
from specml.spectra.spectrum import DENSITIES

_ALONE = r"(?<![a-z\d])(?<!\d )"  # "10 uM" and "350 nm" are amounts, not units of an axis
_PER_MOLAR = r"(m|mol)\W{0,2}-1.{0,8}cm|cm\W{0,2}-1\W*(m?m|mol)\b|/\W*(m|mol)\W+cm"
# In each table, the first pattern that fits counts.
UNITS = {
    "nm": rf"nanomet|{_ALONE}nm\b",
    "µm": rf"micromet|micron|{_ALONE}[μu]m\b",
    "eV": rf"{_ALONE}ev\b",
    "hartree": "hartree",
    "cm-1": r"cm\W{0,2}-\s?1|1\s?/\s?cm|wavenumber|raman.?shift",
}
SCALES = {
    "arbitrary": r"log\W*1/r|kubelka|(m?g|ml)\W{0,2}-1.{0,8}cm",
    "reflectance": r"reflect|%\s?r\b",
    "interferogram": "interferogram",
    "single beam": "single.(beam|channel)",
    "log_epsilon": r"\b(log|lg)\w*\W*(10\W*)?(eps|ε|e\b|molar|extinction)",
    **{name: rf"\b{name.replace('_', '.')}" for name in (*DENSITIES[:-1], "per_bin")},
    "density": "^density",
    "cross_section": "cross.section",
    "per ppm and metre": r"mol/mol|ppm\W{0,2}-1",
    "epsilon": rf"epsilon|\beps\b|ε|molar (abs|ext)|absorptivity|extinction co|{_PER_MOLAR}",
    "mAU": r"\bm(au|abs|od)\b",
    "absorbance": r"\babs(or[bp]|\d|\b)|\bod\b|optical density|extin[ck]tion|^au?\W*(au\W*)?$",
    "percent": r"%\s?t(\b|rans)|^t\W*%|transm.*(%|percent)|percent.*transm",
    "transmittance": r"transm|^t(rans)?\W*$",
    "intensity": r"intensit|\bint\b|count|\bcps\b|\brfu\b",
}
EMITTED = {RAMAN: "raman", EMISSION: r"emission|(fluor|phosphor|lumin)escence|\bpl\b(?!.?\d)"}
DATA_TYPES = EMITTED | {IR: r"infrared|\b(ft)?ir\b", ABSORPTION: r"\buv|ultraviolet|visible"}
_ARBITRARY = r"\barb(itrary|\b)|\ba\. ?u\b|\bnorm(ali[sz]ed|\b)|\brel(ative|\b)|coefficient"


def named(patterns: dict[str, str], texts: Iterable[str]) -> str | None:
    """The meaning of the first text that has one."""
    found = (n for text in map(_plain, texts) for n, p in patterns.items() if re.search(p, text))
    return next(found, None)


def unit(texts: Iterable[str]) -> str | None:
    return named(UNITS, (re.sub(rf"({_PER_MOLAR}).*", "", _plain(text)) for text in texts))


def is_axis(text: str) -> bool:
    return bool(unit([text]) or re.search(r"wavel|wellen|lambda|λ", text.lower()))


def is_arbitrary(texts: Iterable[str]) -> bool:
    return any(re.search(_ARBITRARY, _plain(text)) for text in texts)


def epsilon_factor(text: str) -> float:
    """To L/(mol cm). `ε / 10^4` and `ε × 10^-4` both mean values in tens of thousands."""
    power = re.search(r"(?:\b|x)10\W{0,3}([1-6])\b", text := _plain(text))
    per_millimolar = re.search(r"\bmm(ol)?\W{0,2}-1", text)
    si = re.search(r"\bm\^?2\W*mol", text)
    return 10.0 ** (int(power[1]) if power else 0) * (1000 if per_millimolar else 10 if si else 1)


def _plain(text: str) -> str:
    """In lower case, with ordinary digits for superscripts."""
    text = unicodedata.normalize("NFKC", text).lower()
    return re.sub("[−–]", "-", text).replace("_", " ").strip()
