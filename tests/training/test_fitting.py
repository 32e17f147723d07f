from dataclasses import replace

import lightning
import numpy as np
import pandas as pd
import pytest
import torch
from processes import SPECML, python, running, wait_for
from torch import nn

import specml
from specml import Dataset, Grid, InputError
from specml.recipes import DISTANCES
from specml.training import DensityDataModule, GeometryDataModule, SpectraModule

QUICK = ["-m", "schnet", "--set", "encoder.hidden=16", "--set", "encoder.interactions=2"]


def spectra(model):
    return model.predict(["CCO", "C=CC#N"]).spectrum.values


def test_training_beats_the_mean_spectrum(small, quick):
    model = specml.train(small, quick, epochs=25, learning_rate=0.01)
    scores = specml.evaluate(model, small.take(np.flatnonzero(model.used(small, "test"))))
    assert scores["seen_in_training"] == 0 and scores["alpha_r2"] > 0.5
    assert scores["kl"] < 0.8 * scores["baseline"]["kl"]
    assert 0.88 < model.card.scores["val"]["coverage"] < 0.96 and scores["coverage"] > 0.8


def test_early_stopping_keeps_the_best_epoch(tiny, quick, tmp_path):
    options = {
        "epochs": 300,
        "patience": 2,
        "learning_rate": 0.3,
        "scale_weight": 0,
        "scalar_weight": 0,
    }
    model = specml.train(tiny, quick, out=tmp_path, **options)
    log = pd.read_csv(tmp_path / "logs/version_0/metrics.csv")
    assert len(log) == log.val_loss.argmin() + 3 < 300
    assert model.card.scores["val"]["pearson"] == pytest.approx(
        log.val_pearson[log.val_loss.argmin()], 1e-5
    )
    assert list(tmp_path.glob("logs/version_0/events.out.tfevents.*"))


def test_a_killed_run_resumes_to_the_same_model(tiny_file, tmp_path, cli):
    command = ["train", tiny_file, *QUICK, "--epochs", 40, "--set", "rotate=true"]
    command += ["--set", "head.dropout=0.3", "--set", "conformers=0.5"]
    with running(*SPECML, *command, "-o", tmp_path / "killed"):
        wait_for((tmp_path / "killed/last.ckpt").exists)
    assert "--resume" in cli("predict", "C", "-m", "killed", status=1).output
    assert "Epoch 1 of" not in cli("train", tiny_file, "-o", "killed", "--resume").output
    cli(*command, "-o", "whole")
    np.testing.assert_allclose(spectra(specml.load("killed")), spectra(specml.load("whole")), 1e-4)


def test_a_run_folder_is_safe(tiny, quick, tmp_path):
    specml.train(tiny, quick, out=tmp_path)
    saved = (tmp_path / "model.specml").read_bytes()
    moved = Dataset([replace(s, positions=s.positions * 1.01) for s in tiny])
    for data, options, cause in [
        (tiny, {}, "already exists"),
        (tiny, {"resume": True, "loss": "js"}, "another training.loss"),
        (tiny[1:], {"resume": True}, "other data"),
        (moved, {"resume": True}, "other data"),
        (Dataset([replace(s, solvent="water") for s in tiny]), {"resume": True}, "other data"),
        (tiny, {"overwrite": True, "loss": "nope"}, "unknown loss"),
    ]:
        with pytest.raises(InputError, match=cause):
            specml.train(data, quick, out=tmp_path, **options)
    specml.train(tiny, out=tmp_path, resume=True)  # it has finished, so nothing changes
    assert (tmp_path / "model.specml").read_bytes() == saved
    assert specml.train(tiny, out=tmp_path, resume=True, epochs=5).card.provenance["epochs"] == 5
    assert (
        specml.train(tiny, quick, out=tmp_path, overwrite=True, epochs=1).card.provenance["epochs"]
        == 1
    )


def test_a_second_run_cannot_share_the_folder(tiny, quick, tmp_path):
    class Intruder(lightning.Callback):
        def on_train_start(self, trainer, module):
            for options in ({"overwrite": True}, {"resume": True}):
                with pytest.raises(InputError, match="in use"):
                    specml.train(tiny, quick, out=tmp_path, **options)

    specml.train(tiny, quick, out=tmp_path, callbacks=[Intruder()])


def test_a_damaged_checkpoint_is_a_message(tiny, quick, tmp_path):
    specml.train(tiny, quick, out=tmp_path)
    whole = (tmp_path / "last.ckpt").read_bytes()
    for damaged in (whole[:5000], whole[:-90_000] + bytes(4096) + whole[4096 - 90_000 :]):
        (tmp_path / "last.ckpt").write_bytes(damaged)
        with pytest.raises(InputError, match=r"last\.ckpt is damaged"):
            specml.train(tiny, out=tmp_path, resume=True, epochs=5)


def test_one_device_in_a_slurm_job_of_several_tasks(tiny, quick, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    assert specml.train(tiny, quick, epochs=1).card.provenance["epochs"] == 1
    with pytest.raises(InputError, match="ntasks"):
        specml.train(tiny, quick, epochs=1, devices=2, accelerator="cpu")


def test_loader_workers_and_the_callers_dtype_change_nothing(tiny, quick, trained):
    torch.set_default_dtype(torch.float64)
    try:
        model = specml.train(tiny, quick, num_workers=1)
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_allclose(spectra(model), spectra(trained), 1e-4)


def test_under_a_users_own_trainer(tiny, quick):
    data = GeometryDataModule(tiny, quick)
    module = SpectraModule.for_data(data)
    trainer = lightning.Trainer(
        max_epochs=2, logger=False, enable_checkpointing=False, accelerator="cpu"
    )
    trainer.fit(module, data)
    found = trainer.test(module, data)[0]["test_pearson"]
    assert found == pytest.approx(specml.evaluate(module.model, data.split.test)["pearson"], 1e-5)


class Counts(nn.Module):
    width = 8

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(10, 8)

    def forward(self, batch):
        return torch.zeros(len(batch["size"]), 8).index_add(
            0, batch["molecule"], self.embedding(batch["numbers"])
        )


def test_a_users_own_encoder_and_loss(tiny, tmp_path, monkeypatch):
    monkeypatch.setitem(DISTANCES.entries, "largest", None)  # so that it is removed again

    @specml.register_loss("largest")
    def largest(q, p, mask):
        return (q - p).abs().amax(-1)

    model = specml.train(tiny, Counts(), loss="largest", metrics=["largest"], epochs=2)
    assert model.card.scores["val"]["largest"] > 0
    model.save(tmp_path / "a.specml")
    np.testing.assert_array_equal(
        spectra(specml.load(tmp_path / "a.specml", Counts())), spectra(model)
    )
    with pytest.raises(InputError, match="encoder="):
        specml.load(tmp_path / "a.specml")


def test_scalar_columns_with_blanks(tiny, file):
    rows = [
        f"{s.smiles},{s.known.heavy_atoms},{s.columns['homo'] if i % 3 else ''},x"
        for i, s in enumerate(tiny)
    ]
    path = file("a.csv", "\n".join(["smiles,size,homo,note", *rows]))
    table = (
        specml.train(path, "krr", settings={"target.scalars": ["size", "homo"]})
        .predict("CCO")
        .to_frame()
    )
    assert list(table)[4:] == ["size", "size_std", "homo", "homo_std"] and table.homo[0] < 0
    with pytest.raises(InputError, match=r"row 42.*size is '7 atoms'"):
        specml.train(
            file("b.csv", f"{path.read_text()}\nCCCCCCCC,7 atoms,,"),
            epochs=1,
            settings={"split.test": 0, "target.scalars": ["size"]},
        )


def test_masked_points_are_not_darkness(tiny, quick):
    def cut(sample, keep):
        spectrum = sample.sticks.broaden()
        return sample.with_spectra(
            replace(spectrum, values=np.where(np.arange(900) < keep, spectrum.values, np.nan)),
        )

    masked = specml.train(
        Dataset([cut(s, 900 if i % 4 == 0 else 600) for i, s in enumerate(tiny)]), quick
    )
    truth = np.mean([sample.sticks.broaden().values[600:].sum() for sample in tiny])
    assert masked.predict(tiny).spectrum.values[:, 600:].sum(1).mean() == pytest.approx(truth, 0.25)


def test_fine_tuning_onto_another_grid_and_quantity(tiny, uv):
    grid = Grid.uniform(180, 2, 60, "nm")
    data = Dataset([s.with_spectra(s.sticks.broaden(grid).to("epsilon")) for s in tiny])
    tuned, fresh = specml.train(data, start_from=uv, epochs=1), specml.train(data, epochs=1)
    assert (tuned.targets.grid, tuned.targets.spectra[0].quantity) == (grid, "epsilon")
    assert tuned.card.scores["val"]["kl"] < fresh.card.scores["val"]["kl"]


def test_the_default_recipe_takes_infrared_spectra(tiny):
    modes = [
        replace(
            s,
            spectra=(specml.Sticks(s.sticks.positions * 7000, s.sticks.strengths, kind="ir"),),
        )
        for s in tiny
    ]
    assert specml.train(Dataset(modes), epochs=1).targets.grid.unit == "cm-1"


@pytest.mark.parametrize("recipe", ["hamiltonian", "fusion"])
def test_a_featurised_file_trains_without_chemistry_packages(tiny, tmp_path, recipe):
    specml.featurize(tiny[:12], recipe, tmp_path / "a.h5")
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['rdkit', 'ase', 'pyscf', 'mace']));"
        "import specml; m = specml.train(sys.argv[1], sys.argv[2], epochs=1, accumulate=2,"
        "precision='bf16-mixed', checkpoint_activations=True);"
        "print(m.card.scores['val']['pearson'])"
    )
    assert float(python(code, tmp_path / "a.h5", recipe).split()[-1]) > 0.5


def test_volumes_do_not_stay_in_memory(tiny):
    data = DensityDataModule(tiny[:10], "density-cnn")
    assert all("density" not in example for example in data.examples("train"))
    assert next(iter(data.train_dataloader()))["density"].shape == (8, 28, 28, 28)


def test_generated_conformers_change_the_geometry_but_not_the_spectrum(tiny):
    computed = Dataset([replace(s, positions=s.positions * 1.02, columns={}) for s in tiny[:10]])
    data = GeometryDataModule(computed, specml.load_recipe("hamiltonian", {"conformers": 1}))
    true, generated = data.examples("train")[0], data.training_example(0, 0)
    assert generated["generated"] and not true["generated"] and np.isnan(generated["tensor"]).all()
    assert generated["positions"].std() < true["positions"].std()
    np.testing.assert_array_equal(generated["spectrum"], true["spectrum"])


def test_dipoles_without_coordinates_teach_no_tensor(tiny):
    typed = Dataset([sample.as_typed() for sample in tiny[:10]])
    assert not GeometryDataModule(typed, "hamiltonian").targets.spectra[0].tensor
    with pytest.raises(InputError, match="needs dipoles and coordinates"):
        specml.train(typed, "schnet", settings={"target.component": "xx"})


def test_points_that_no_spectrum_has_are_not_predicted(tiny, quick, tmp_path):
    def cut(sample):
        spectrum = sample.sticks.broaden()
        spectrum.values[800:] = np.nan
        return sample.with_spectra(spectrum)

    specml.train(Dataset([cut(sample) for sample in tiny]), quick, out=tmp_path)
    model = specml.load(tmp_path)
    prediction = model.predict("CCO")
    assert np.isnan(prediction.spectrum.values[0]).tolist() == [False] * 800 + [True] * 100
    assert prediction.status == ["ok"] and prediction.plot().axes
    assert specml.evaluate(model, tiny)["pearson"] > 0.5


def test_a_fine_tuned_model_remembers_what_its_source_learned(trained, tiny):
    tuned = specml.train(tiny[:10], start_from=trained, epochs=1)
    assert specml.evaluate(tuned, tiny)["seen_in_training"] >= 36


def test_a_saved_softmax_head_carries_over(trained, tiny, tmp_path):
    trained.save(tmp_path / "a.specml")
    tuned = specml.train(tiny, start_from=tmp_path / "a.specml", epochs=1, learning_rate=1e-9)
    np.testing.assert_allclose(spectra(tuned), spectra(trained), 1e-4)
