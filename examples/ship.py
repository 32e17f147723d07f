"""Give a finished run its model card and test scores, and put it in the package.

python examples/ship.py NAME RUN DATA...
"""

import sys
from pathlib import Path

import specml
from specml.models.file import SHIPPED
from specml.models.scores import held_out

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
    "ir-pah": {
        "about": "Infrared spectrum of a neutral PAH, in km/mol per bin, from SMILES",
        "data": "The NASA Ames PAH IR Spectroscopic Database, versions 3.2 and 4.0 (Bauschlicher "
        "and others 2010; Boersma and others 2014), as binned in zwAstroChem/GNN4IRSpecPAH (MIT)",
        "command": "specml train pah32.h5 pah40.h5 -m ir-pah -o runs/ir-pah",
        "caveat": "Even-electron PAHs with no Kekulé structure have erratic, very large reference "
        "intensities. The model follows them, so they are out of its domain",
    },
    "xuv": {
        "about": "Shape of the spectrum from 0 to 120 nm, from SMILES or a UFF geometry",
        "data": "bigQM7ω, from moldis-group/bigQM7w (MIT): Kayastha, Chakraborty and "
        "Ramakrishnan 2022",
        "command": "specml train bigqm7w.h5 -m xuv --set split.test=0.05 -o runs/xuv",
    },
    "lambda-max": {
        "about": "λmax, log ε and colour of a dye in a solvent, from SMILES",
        "data": "learningmatter-mit/uvvisml (MIT): Greenman, Green and Gómez-Bombarelli 2022, "
        "from Deep4Chem, ChemFluor, CDEx, DSSCDB and Dye Aggregation. log ε is from Deep4Chem: "
        "Joung, Han, Jeong and Park 2020",
        "command": "python examples/data/prepare_dyes.py FOLDER dyes; specml train "
        "dyes/computed.csv -m lambda-max --epochs 10 --set split.test=0 --set split.val=0.02 "
        "--skip-bad --precision bf16-mixed -o runs/computed; specml train dyes/measured.csv "
        "-m lambda-max --from runs/computed --skip-bad --precision bf16-mixed -o runs/lambda-max",
        "band": "λmax is the band that each source reported: mostly the longest-wavelength strong "
        "one. It is ambiguous for azobenzenes (the strong π–π* or the weak n–π*) and for "
        "porphyrins (Soret or Q)",
    },
    "water-eda": {
        "about": "The two strongest donor and acceptor energies of each water in a periodic box",
        "data": "Seven frames of 125 waters from htahmasbi/ALMO_EDA (MIT), computed by Kühne and "
        "Khaliullin 2014",
        "command": "specml train water.h5 -m water-pairs -o runs/water-eda",
    },
}

name, run, *files = sys.argv[1:]
model = specml.load(run)
model.card.provenance |= CARDS[name]
model.card.level = model.card.level or "measurements in solution"
for file in files:
    scores = specml.evaluate(model, held_out(model, specml.read(file), "test"))
    model.card.scores[f"test of {Path(file).name}"] = scores
    print(file, scores)
model.save(SHIPPED / f"{name}.specml")
