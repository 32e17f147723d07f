"""The processes that a spectrum can show."""

from specml.errors import unknown

ABSORPTION, EMISSION, IR, RAMAN = KINDS = ("absorption", "emission", "ir", "raman")
VIBRATIONAL = (IR, RAMAN)
_SPELLINGS = {kind: kind for kind in KINDS} | {"fluorescence": EMISSION, "infrared": IR}
_SPELLINGS |= dict.fromkeys(["uv", "uv-vis"], ABSORPTION)


def find_kind(text: str) -> str | None:
    return _SPELLINGS.get(text.strip().lower())


def parse_kind(text: str) -> str:
    if kind := find_kind(text):
        return kind
    raise unknown("kind of spectrum", text, KINDS)
