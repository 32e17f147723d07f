"""The processes that a spectrum can show."""

from specml.errors import unknown

ABSORPTION, EMISSION, IR, RAMAN = KINDS = ("absorption", "emission", "ir", "raman")
VIBRATIONAL = (IR, RAMAN)


def parse_kind(text: str) -> str:
    name = text.strip().lower()
    name = {"fluorescence": EMISSION, "infrared": IR, "uv": ABSORPTION}.get(name, name)
    if name not in KINDS:
        raise unknown("kind of spectrum", text, KINDS)
    return name
