"""The folder in which a run keeps its recipe, checkpoint, logs and model."""

import shutil
from pathlib import Path

import yaml
from lightning.pytorch.utilities import rank_zero_only

from specml.errors import InputError, some
from specml.files import PathLike, write_text
from specml.models.file import MODEL_FILE, read_card
from specml.recipes import Recipe, load_recipe
from specml.training.plan import spelled_out

MAY_CHANGE = ("epochs", "cpu_minutes", "patience", "checkpoint_activations")  # on resuming


class RunFolder:
    """Only the leading process checks and writes: the others start when the folder is in use."""

    def __init__(self, path: PathLike, resume: bool, overwrite: bool) -> None:
        self.path, self.resume, self.overwrite = Path(path), resume, overwrite
        self.recipe, self.checkpoint = self.path / "recipe.yaml", self.path / "last.ckpt"
        self.data, self.logs = self.path / "data.sha256", self.path / "logs"
        self.model = self.path / MODEL_FILE
        self.rejected = self.path / "rejected.csv"
        self._check_free()

    def saved_recipe(self) -> Path:
        if not self.recipe.exists():
            raise InputError(f"{self.path} holds no run to resume: name the --model to start one")
        return self.recipe

    def begin(self, recipe: Recipe, digest: str) -> Path | None:
        """Record the run's recipe and data, and return the checkpoint to go on from, if any."""
        resuming = self.resume and self.checkpoint.exists()
        if resuming or (self.resume and self.model.exists()):
            self._check_same(recipe, digest)
        self._write(recipe, digest)
        return self.checkpoint if resuming else None

    def has_finished(self, recipe: Recipe) -> bool:
        saved = self.model.exists() and spelled_out(Recipe(**read_card(self.model)["recipe"]))
        return bool(saved and saved == spelled_out(recipe))

    def _is_regressor(self) -> bool:
        return self.recipe.exists() and not load_recipe(self.recipe).encoder

    @rank_zero_only
    def _check_free(self) -> None:
        if self.resume and self.overwrite:
            raise InputError("a run cannot both resume and be overwritten")
        if (
            self.resume
            and self.model.exists()
            and not (self.checkpoint.exists() or self._is_regressor())
        ):
            raise InputError(f"{self.path} has a finished model, but no checkpoint to resume from")
        used = any(not path.name.startswith(".") for path in self.path.glob("*"))
        if used and not (self.overwrite or (self.resume and self.recipe.exists())):
            raise InputError(
                f"{self.path} already exists: continue its run with --resume, replace it with "
                "--overwrite, or choose another folder"
            )

    def _check_same(self, recipe: Recipe, digest: str) -> None:
        old, new = (
            each.model_dump(mode="json", exclude={"name", "description"})
            for each in map(spelled_out, (load_recipe(self.recipe), recipe))
        )
        old, new = (
            {k: v if isinstance(v, dict) else {"": v} for k, v in each.items()}
            for each in (old, new)
        )
        changed = [
            f"{section}.{key}"
            for section in old
            for key in old[section] | new[section]
            if old[section].get(key) != new[section].get(key) and key not in MAY_CHANGE
        ]
        if changed:
            raise InputError(f"{self.path} cannot resume with another {some(changed)}")
        if self.data.read_text() != digest:
            raise InputError(f"{self.path} cannot resume: it began with other data")

    @rank_zero_only
    def _write(self, recipe: Recipe, digest: str) -> None:
        if self.overwrite:  # remove what a run writes, and nothing of the user's
            self.checkpoint.unlink(missing_ok=True)
            self.model.unlink(missing_ok=True)
            self.rejected.unlink(missing_ok=True)
            for logs in self.logs.glob("version_*"):
                shutil.rmtree(logs)
        write_text(self.recipe, yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False))
        write_text(self.data, digest)
