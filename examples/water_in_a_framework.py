"""Compare the hydrogen bonds of bulk water with those of confined water, such as in CPO-27.

python examples/water_in_a_framework.py bulk125.extxyz cpo27-cu-water.cif

It draws water.png. Any framework in a file is stripped.
"""

import sys
from pathlib import Path

import specml
from specml.plotting.scalars import draw_site_energies

model = specml.load("water-eda")
systems = {Path(path).name: model.predict(path).scalars for path in sys.argv[1:]}
for name, energies in systems.items():
    first, second = energies["donor_1"], energies["donor_2"]
    print(
        f"{name}: {len(first)} waters, strongest {first.mean():.2f} and second {second.mean():.2f} "
        f"mHartree; {(second < -1).mean():.0%} have two donor bonds above 1 mHartree"
    )
draw_site_energies(systems, "water.png")
