import pytest

from specml.web.messages import reworded


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("a.csv names no unit: give --unit", "a.csv names no unit: set “Axis unit”"),
        ("if so, give --quantity transmittance", "if so, set “Values are” to transmittance"),
        ("say which with --kind", "say which with “Kind of spectrum”"),
        ("no cell: give --cell, or use PDB", "no cell: set “Cell in Å”, or use PDB"),
        ("say which, as in --species CA=Ca", "say which, as in “Atom types” CA=Ca"),
        ("it corrects a spectrum: give --baseline", "it corrects a spectrum"),
        ("1 is bad\nFix them, or leave them out with --skip-bad.", "1 is bad\nFix them"),
        ("invalid SMILES '--unit'", "invalid SMILES '--unit'"),
    ],
)
def test_an_option_becomes_its_control(message, expected):
    assert reworded(message) == expected
