"""The folder in which a run keeps its recipe, checkpoint, logs and model."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml
from filelock import FileLock, Timeout
from lightning.pytorch.utilities import rank_zero_only

from specml.errors import InputError, some
from specml.files import PathLike, write_text
from specml.models.file import MODEL_FILE, read_model
from specml.recipes import Recipe, load_recipe
from specml.recipes.schema import MOST_MEMBERS
from specml.training.plan import spelled_out

MAY_CHANGE = ("epochs", "cpu_minutes", "patience", "checkpoint_activations")  # on resuming
DIGEST = "inputs "  # before the digest of the data


class RunFolder:
    """Only the leading process checks and writes: the others start when the folder is in use."""

    def __init__(self, path: PathLike, resume: bool, overwrite: bool) -> None:
        self.path, self.resume, self.overwrite = Path(path), resume, overwrite
        self.recipe, self.features = self.path / "recipe.yaml", self.path / ".features"
        self.data, self.logs = self.path / "data.sha256", self.path / "logs"
        self.model = self.path / MODEL_FILE
        self.rejected = self.path / "rejected.csv"
        self._check_free()
        if overwrite:
            self.drop_features()

    def saved_recipe(self) -> Path:
        if not self.recipe.exists():
            raise InputError(f"{self.path} holds no run to resume: name the --model to start one")
        return self.recipe

    def checkpoint(self, member: int = 0) -> Path:
        return self.path / (f"last-{member + 1}.ckpt" if member else "last.ckpt")

    @contextmanager
    def claimed(self, recipe: Recipe, digest: str) -> Iterator[None]:
        """Record the run's recipe and data, and keep other runs out until it ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                rank_zero_only(lambda: stack.enter_context(FileLock(self.path / ".lock", 0)))()
            except Timeout:
                raise InputError(f"{self.path} is in use by another run") from None
            self._check_free()  # another run may have come and gone meanwhile
            if self.resume and (self.checkpoint().exists() or self.model.exists()):
                self._check_same(recipe, digest)
            self._write(recipe, digest)
            yield

    def resumed(self, member: int) -> Path | None:
        """The checkpoint to go on from, if there is one."""
        if not (self.resume and (path := self.checkpoint(member)).exists()):
            return None
        with suppress(Exception), zipfile.ZipFile(path) as archive:  # each entry has a checksum
            if archive.testzip() is None:
                return path
        raise InputError(f"{path} is damaged: delete it, and --resume starts that training anew")

    @rank_zero_only
    def drop_features(self) -> None:
        shutil.rmtree(self.features, ignore_errors=True)

    def has_finished(self, recipe: Recipe) -> bool:
        if not self.model.exists():
            return False
        card = read_model(self.model)[0]
        replaced = bool(card.recipe.regressor and recipe.encoder)  # by the line that it had to beat
        return spelled_out(load_recipe(self.recipe) if replaced else card.recipe) == spelled_out(
            recipe
        )

    def _is_regressor(self) -> bool:
        return self.recipe.exists() and not load_recipe(self.recipe).encoder

    @rank_zero_only
    def _check_free(self) -> None:
        if self.resume and self.overwrite:
            raise InputError("a run cannot both resume and be overwritten")
        if (
            self.resume
            and self.model.exists()
            and not (self.checkpoint().exists() or self._is_regressor())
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
        if not self.data.read_text().startswith(DIGEST):
            raise InputError(
                f"{self.path} was begun by an older specml, and only that can resume it"
            )
        if self.data.read_text() != DIGEST + digest:
            raise InputError(f"{self.path} cannot resume: it began with other data")

    @rank_zero_only
    def _write(self, recipe: Recipe, digest: str) -> None:
        if self.overwrite:  # remove what a run writes, and nothing of the user's
            for member in range(MOST_MEMBERS):
                self.checkpoint(member).unlink(missing_ok=True)
            self.model.unlink(missing_ok=True)
            self.rejected.unlink(missing_ok=True)
            for logs in self.logs.glob("version_*"):
                shutil.rmtree(logs)
        write_text(self.recipe, yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False))
        write_text(self.data, DIGEST + digest)
