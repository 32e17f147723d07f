"""Join runs of one recipe into an ensemble, and calibrate it on their validation rows.

    python examples/combine.py OUT.specml RUN,RUN DATA...

`specml train --ensemble` does the same in one process. This lets the runs share out the cores.
"""

import sys

import specml
from specml.models.calibration import calibrate
from specml.models.scores import Comparison

out, runs, *files = sys.argv[1:]
members = [specml.load(run) for run in runs.split(",")]
card = members[0].card.model_copy(deep=True)
card.recipe = specml.load_recipe(card.recipe, {"ensemble": len(members)})
for name in ("epochs", "seconds", "cpu_seconds"):
    card.provenance[name] = sum(member.card.provenance[name] for member in members)
card.provenance.pop("best_epoch", None)

model = specml.Model(card)
model.molecules = members[0].molecules
model.network.statistics.load_state_dict(members[0].network.statistics.state_dict())
for network, member in zip(model.network.networks, members, strict=True):
    network.load_state_dict(member.network.state_dict())
validation = Comparison(model, specml.read(files).subset("val"))
calibrate(model, validation)
card.scores["val"] = validation.scores()
model.save(out)
