"""An encoder, a loss and a format each take one new file."""

import shutil
import subprocess
from pathlib import Path

from processes import SPECML

import specml

NEW_FILES = {
    "nn/encoders/counts.py": """
from torch import nn
from specml.nn.encoders import AtomEncoder
from specml.recipes import ENCODERS

@ENCODERS.register("counts")
class Counts(AtomEncoder):
    def __init__(self, inputs, hidden: int = 8):
        super().__init__(hidden)
        self.embedding = nn.Embedding(119, hidden)

    def atoms(self, batch):
        return self.embedding(batch["numbers"])
""",
    "nn/distances/chebyshev.py": """
from specml.recipes import DISTANCES

@DISTANCES.register("chebyshev")
def chebyshev(q, p, mask):
    return (p - q).abs().amax(-1)
""",
    "io/formats/inchi.py": """
from specml.data.sample import Sample
from specml.files import lines

SUFFIXES, ONE_RECORD = (".inchi",), True

def read(path, options):
    from rdkit import Chem
    yield Sample(path.stem, smiles=Chem.MolToSmiles(Chem.MolFromInchi(next(lines(path)))))
""",
}


def test_new_files_are_found(tiny_file, file, tmp_path):
    package = Path(specml.__file__).parent
    shutil.copytree(package, tmp_path / "specml", ignore=shutil.ignore_patterns("*.specml"))
    for name, text in NEW_FILES.items():
        file(f"specml/{name}", text)
    file("inputs/ethanol.inchi", "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3")

    def run(*words):
        done = subprocess.run([*SPECML, *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("train", tiny_file, "-m", "counts", "--loss", "chebyshev", "--epochs", "1", "-o", "run")
    assert "ethanol  CCO" in run("predict", "inputs", "-m", "run")
