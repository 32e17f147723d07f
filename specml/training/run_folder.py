"""The folder in which a run keeps its recipe, checkpoint, logs and model."""

import shutil
from pathlib import Path

import yaml

from specml.errors import InputError, some
from specml.files import PathLike, write_text
from specml.models.loading import MODEL_FILE
from specml.recipes import Recipe, load_recipe

MAY_CHANGE = ("epochs", "cpu_minutes", "patience", "checkpoint_activations")  # on resuming


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.recipe, self.checkpoint = self.path / "recipe.yaml", self.path / "last.ckpt"
        self.data, self.logs = self.path / "data.sha256", self.path / "logs"
        self.model = self.path / MODEL_FILE

    def check_free(self) -> None:
        if self.path.is_file() or any(not p.name.startswith(".") for p in self.path.glob("*")):
            raise InputError(
                f"{self.path} already exists: continue it with --resume, replace it with "
                "--overwrite, or choose another folder"
            )

    def check_same(self, recipe: Recipe, digest: str) -> None:
        """A run resumes only with the recipe and the data that it began with."""
        old, new = (
            r.model_dump(mode="json", exclude={"name", "description"})
            for r in (load_recipe(self.recipe), recipe)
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

    def clear(self) -> None:
        """Remove what a run writes, and nothing of the user's."""
        for file in (self.checkpoint, self.model):
            file.unlink(missing_ok=True)
        for logs in self.logs.glob("version_*"):
            shutil.rmtree(logs)

    def begin(self, recipe: Recipe, digest: str) -> None:
        write_text(self.recipe, yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False))
        write_text(self.data, digest)
