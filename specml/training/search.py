"""`specml.tune`: a search over any recipe's settings, with Optuna."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import lightning
import yaml
from filelock import FileLock
from pydantic import TypeAdapter

from specml.errors import InputError, require, unknown
from specml.files import PathLike, write_text
from specml.io.formats.table.writer import write_table
from specml.io.reader import read
from specml.models.model import Model
from specml.nn.distances import is_similarity
from specml.recipes import DISTANCES, Recipe, load_recipe
from specml.recipes.search_space import Range, Space, load_space, suggest
from specml.training.cross_validation import quiet
from specml.training.fit import fit
from specml.training.labels import usable
from specml.training.plan import plan

log = logging.getLogger(__name__)


def tune(
    data: Any,
    model: Recipe | PathLike,
    out: PathLike,
    space: PathLike | None = None,
    *,
    trials: int = 50,
    sampler: str = "tpe",
    metric: str | None = None,
    storage: str | None = None,
    settings: Mapping[str, Any] | None = None,
    skip_bad: bool = False,
    **hardware: Any,
) -> Recipe:
    """Search until `trials` have finished, write `best.yaml` in `out`, and return that recipe.

    Trials are judged by `metric` on the validation split. They are kept in `out`, or in the
    database `storage`, so a search resumes, and several processes can share one.
    """
    optuna = require("optuna", "tune")
    data, out = read(data, skip_bad=skip_bad), Path(out)
    base = plan(data, model, settings=settings)
    base = load_recipe(base, {"split.val": base.split.val or 0.2})
    ranges = load_space(space or base.name)
    for key, choices in ranges.items():  # a misspelt key fails now, and not in every trial
        plan(data, base, settings={key: choices.low if isinstance(choices, Range) else choices[0]})
    data = usable(data, base, skip_bad)
    study = _study(optuna, out, storage, sampler)
    identity = {"recipe": base.model_dump(mode="json"), "metric": metric, "samples": len(data)}
    identity["space"] = TypeAdapter(Space).dump_python(ranges, mode="json")
    if study.user_attrs.setdefault("search", identity) != identity:
        raise InputError(f"{out} holds a search with another recipe, space, metric or data")
    study.set_user_attr("search", identity)

    def objective(trial: Any) -> float:
        chosen = {key: suggest(trial, key, choices) for key, choices in ranges.items()}
        trial.set_user_attr("settings", chosen)
        with quiet(True):
            trained = fit(
                data, plan(data, base, settings=chosen), callbacks=[Pruning(trial)], **hardware
            )
        return _error(trained, metric)

    def finished(*states: str) -> list[Any]:
        return study.get_trials(False, [optuna.trial.TrialState[state] for state in states])

    def report(study: Any, trial: Any) -> None:
        log.info(f"Trial {trial.number}: {trial.state.name.lower()}, {trial.value}, {trial.params}")
        if finished("COMPLETE"):
            tree = best().model_dump(mode="json")
            write_text(out / "best.yaml", yaml.safe_dump(tree, sort_keys=False))

    def best() -> Recipe:
        return load_recipe(base, study.best_trial.user_attrs["settings"])

    while len(finished("COMPLETE", "PRUNED")) < trials:
        try:
            study.optimize(objective, 1, callbacks=[report])
        except InputError as error:
            log.warning(f"A trial failed: {error}")
            if len(finished("FAIL")) >= max(3, 3 * len(finished("COMPLETE"))):
                raise
        except AssertionError as error:  # how Optuna ends when it cannot write its log
            raise error.__context__ or error from None
    table = study.trials_dataframe(("number", "state", "value", "params"))
    write_table([table], out / "trials.csv")
    return best()


def _study(optuna: Any, out: Path, storage: str | None, sampler: str) -> Any:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    samplers = {"tpe": optuna.samplers.TPESampler, "cma-es": optuna.samplers.CmaEsSampler}
    if sampler not in samplers:
        raise unknown("sampler", sampler, samplers)
    if any(out.glob("[!.]*")) and not (out / "trials.log").exists() and not storage:
        raise InputError(f"{out} already exists, and holds no search to resume")
    out.mkdir(parents=True, exist_ok=True)
    journal = optuna.storages.journal
    # Optuna's own lock outlives a killed process, and blocks the next one.
    lock = FileLock(out / ".trials.lock")
    with lock, suppress(FileNotFoundError), (out / "trials.log").open("rb+") as file:
        file.truncate(file.read().rfind(b"\n") + 1)  # a full disk leaves half a line
    return optuna.create_study(
        storage=storage
        or journal.JournalStorage(journal.JournalFileBackend(str(out / "trials.log"), lock)),
        sampler=samplers[sampler](),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=4, n_warmup_steps=3),
        study_name=out.resolve().name if storage else "specml",
        load_if_exists=True,
    )


def _error(model: Model, metric: str | None) -> float:
    """By default JSD, or else the mean share of each scalar's variance that is left."""
    scores = {k: v for k, v in model.card.scores["val"].items() if isinstance(v, float)}
    if not (metric or model.targets.spectra):
        left = [1 - value for name, value in scores.items() if name.endswith("_r2")]
        return sum(left) / len(left)
    if (metric := metric or "js") not in scores:
        raise unknown("metric", metric, scores)
    stem = metric.split("_")[0]
    rises = metric.endswith("_r2") or (stem in DISTANCES.entries and is_similarity(stem))
    return -scores[metric] if rises else scores[metric]


class Pruning(lightning.Callback):
    def __init__(self, trial: Any) -> None:
        self.trial = trial

    def on_validation_end(
        self, trainer: lightning.Trainer, module: lightning.LightningModule
    ) -> None:
        self.trial.report(float(trainer.callback_metrics["val_loss"]), trainer.current_epoch)
        if self.trial.should_prune():
            raise require("optuna", "tune").TrialPruned
