"""Real two-process DDP on the CPU."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from processes import SPECML

import specml

SCRIPT = """
import sys, lightning, specml, torch
from specml.training import GeometryDataModule, SpectraModule

recipe = specml.load_recipe("schnet", {"encoder.hidden": 16, "batch_size": 4, "split.test": 0.225})
data = GeometryDataModule(specml.read(sys.argv[1]), recipe)
module = SpectraModule.for_data(data)
trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", logger=False)
found = {"scores": trainer.test(module, data)[0], **module.predict_in_order(trainer, data)}
if trainer.is_global_zero:
    alone = module.model.predict(data.split.test).spectrum.values
    expected = specml.evaluate(module.model, data.split.test)["pearson"]
    torch.save(found | {"alone": torch.tensor(alone), "expected": expected}, sys.argv[2])
"""


def test_metrics_and_predictions_equal_one_process(tiny_file, file, tmp_path):
    subprocess.run(
        [sys.executable, file("script.py", SCRIPT), tiny_file, "out.pt"],
        check=True,
        cwd=tmp_path,
        timeout=300,
    )
    found = torch.load(tmp_path / "out.pt")
    assert found["index"].tolist() == list(range(9))  # odd, so Lightning's sampler would repeat one
    torch.testing.assert_close(found["spectrum"], found["alone"])
    assert found["scores"]["test_pearson"] == pytest.approx(found["expected"], 1e-6)


def test_training_does_not_depend_on_the_device_count(tiny_file, tmp_path, cli):
    command = [
        "train",
        tiny_file,
        "-m",
        "schnet",
        "--epochs",
        "3",
        "--set",
        "batch_size=8",
        "--accelerator",
        "cpu",
    ]
    subprocess.run(
        [*SPECML, *command, "-o", "two", "--devices", "2"], check=True, cwd=tmp_path, timeout=300
    )
    cli(*command, "-o", "one")
    one, two = (specml.load(name) for name in ("one", "two"))
    assert two.card.scores["val"]["kl"] == pytest.approx(one.card.scores["val"]["kl"], 1e-3)
    np.testing.assert_allclose(
        two.predict("CCO").spectrum.values, one.predict("CCO").spectrum.values, 1e-2
    )


COUNTED = """
from specml.recipes import REPRESENTATIONS
from specml.representations.geometry import Geometry

@REPRESENTATIONS.register("counted-geometry")
class Counted(Geometry):
    def __call__(self, sample):
        with open("calls.txt", "a") as file:
            file.write(f"{sample.id}\\n")
        return super().__call__(sample)
"""


def test_two_processes_featurise_each_molecule_once(tiny_file, file, tmp_path):
    words = [
        "train",
        tiny_file,
        "-m",
        "schnet",
        "--epochs",
        "1",
        "--devices",
        "2",
        "--ensemble",
        "2",
    ]
    words += [
        "--plugin",
        file("counted.py", COUNTED),
        "--set",
        "representation.name=counted-geometry",
    ]
    subprocess.run(
        [*SPECML, *words, "--accelerator", "cpu", "-o", "run"],
        check=True,
        cwd=tmp_path,
        timeout=300,
    )
    calls = (tmp_path / "calls.txt").read_text().splitlines()
    assert len(calls) == len(set(calls)) == 40 and (tmp_path / "run/model.specml").exists()
