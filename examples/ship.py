"""Give a finished run its model card and test scores, and put it in the package.

python examples/ship.py NAME RUN DATA...
"""

import sys
from pathlib import Path

import specml
from specml.models.loading import SHIPPED
from specml.models.scoring import held_out

QM7 = (
    "QM7 geometries (Blum and Reymond 2009; Rupp, Tkatchenko, Müller and von Lilienfeld 2012), "
    "with references computed by this project with PySCF"
)
CARDS = {
    "uv": {
        "about": "UV spectrum, tensor, gaps and onset, from SMILES or a geometry",
        "data": f"{QM7}, and examples/data/everyday.h5",
        "command": "specml train qm7.h5 examples/data/everyday.h5 -m hamiltonian -o runs/uv",
        "against_measurement": "On 47 measured gas-phase spectra from NCAR/tuv-x, the median r is "
        "0.70. Intensity is 4 times too high for strong bands, and 26 times for weak ones",
    },
    "uv-density": {
        "about": "UV spectrum, tensor, gaps and onset, from the valence density",
        "data": QM7,
        "command": "specml train qm7.h5 -m fusion -o runs/uv-density",
    },
    "uv-solution": {
        "about": "Shape of the spectrum in solution, 220 to 400 nm, from SMILES",
        "data": "Spectra of drug-like molecules from PNNL-CompBio/ML_UVvisModels (BSD-2-Clause): "
        "McNaughton and others 2023",
        "command": "specml train spectra.csv.xz -m fingerprint-mlp -o runs/uv-solution "
        "--quantity absorbance --level 'measurements in solution'",
    },
}

name, run, *files = sys.argv[1:]
model = specml.load(run)
model.card.provenance |= CARDS[name]
for file in files:
    scores = specml.evaluate(model, held_out(model, specml.read(file), "test"))
    model.card.scores[f"test of {Path(file).name}"] = scores
    print(file, scores)
model.save(SHIPPED / f"{name}.specml")
