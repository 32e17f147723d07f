"""Train SchNet on the example calculations, score it, and predict with it.

python examples/tutorial.py [FOLDER]
"""

import sys
from pathlib import Path

import specml
from specml.models.scores import held_out

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "demo")
data = specml.read(Path(__file__).parent / "data/small.h5")
model = specml.train(data, model="schnet", loss="kl", epochs=30, batch_size=16)

scores = specml.write_report(model, held_out(model, data), folder / "report.html")
print(f"r = {scores['pearson']:.3f}, and for the mean r = {scores['baseline']['pearson']:.3f}")

model.save(folder / "mine.specml")
prediction = specml.load(folder / "mine.specml").predict(["C=CC=C", "CC(C)=O"])
print(prediction.to_frame(unit="nm")[["smiles", "status", "optical_gap", "200 nm"]])
prediction.plot(folder / "mine.png")
