"""Give a finished run its model card and test scores, and put it in the package.

python examples/ship.py NAME RUN DATA...
"""

import sys
from pathlib import Path

import specml
from specml.models.file import SHIPPED
from specml.models.scores import held_out
from specml.recipes.loader import load_recipe

QM7 = (
    "QM7 geometries (Blum and Reymond 2009; Rupp, Tkatchenko, Müller and von Lilienfeld 2012), "
    "with references computed by this project with PySCF"
)
SOLUTION = (
    "Spectra: PhotochemCAD (Taniguchi and Lindsey 2018; © J. S. Lindsey, BSD-style terms), "
    "bcgov/pahwq (Apache-2.0), Clementson and Wojtasiewicz 2019 through ocean-colour/ocpy "
    "(BSD-3-Clause), PNNL-CompBio/ML_UVvisModels (BSD-2-Clause; McNaughton and others 2023) and "
    "NCAR/tuv-x (Apache-2.0). Maxima: learningmatter-mit/uvvisml (MIT; Greenman, Green and "
    "Gómez-Bombarelli 2022), Deep4Chem (Joung, Han, Jeong and Park 2020), FluoDB "
    "(doi 10.1038/s41467-025-58881-5) and CDEx (Beard and others 2019). Computed states: uvvisml, "
    "itai-levin/metabs-webapp (MIT; Chemla, Levin and others 2025) and QM8 (Ramakrishnan, "
    "Hartmann, Tapavicza and von Lilienfeld 2015). Some structures are model-labelled from names"
)
FIRST = "-m uv-vis --recipe examples/recipes/uv-vis-sources.yaml --allow-mixed-levels --skip-bad"
SECOND = (
    "specml train uv/{epsilon,shapes,emission,drugs,dyes,solvent-series}.csv uv/varied/* -m uv-vis "
    "--recipe examples/recipes/uv-vis-second.yaml --allow-mixed-levels --skip-bad"
)
UV_VIS = (
    "python examples/data/prepare_uv_vis.py DATA uv; "
    f"specml train uv/*.csv uv/*.h5 {FIRST} -o runs/first; {SECOND} --from runs/first -o runs/a"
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
    "uv-vis": {
        "about": "ε from 200 to 800 nm and the emission, in a solvent, from SMILES",
        "data": SOLUTION,
        "command": UV_VIS,
    },
    "lambda-max": {
        "about": "A dye's λmax, log ε, colour, emission and quantum yield, from SMILES",
        "data": SOLUTION,
        "command": f"{UV_VIS}; specml train uv/{{dyes,solvent-series,epsilon,shapes}}.csv "
        "-m lambda-max --recipe examples/recipes/lambda-max-sources.yaml --from runs/a "
        "--allow-mixed-levels --skip-bad -o runs/lambda-max",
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
if name in ("uv-vis", "lambda-max"):
    model.card.domain.metals = [12, 30]  # the test set has enough of their tetrapyrroles to judge
    settings = {"fine_tuning": load_recipe(name).fine_tuning}
    model.card.recipe = model.card.recipe.model_copy(update=settings)
if name == "uv-vis":
    # Most of its validation molecules are dyes, beside which benzene or acetone would look strange.
    model.card.domain.novelty = None
for file in files:
    scores = specml.evaluate(model, held_out(model, specml.read(file, skip_bad=True), "test"))
    model.card.scores[f"test of {Path(file).name}"] = scores
    print(file, scores)
model.save(SHIPPED / f"{name}.specml")
