"""The tables and figures of a benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from specml.errors import InputError, unknown
from specml.io.formats.table.writer import write_table
from specml.models.bootstrap import interval
from specml.models.scores import Comparison
from specml.models.statistics import IN_REGIONS
from specml.nn.distances import is_similarity
from specml.recipes import DISTANCES

CARBONS = 5  # in each bin of the error against size


@dataclass(frozen=True)
class Run:
    label: dict[str, Any]  # the model, the loss, and the value that was swept
    comparison: Comparison
    costs: dict[str, Any]


@dataclass(frozen=True)
class Runs:
    runs: list[Run]
    sweep: str | None = None
    seen: "Runs | None" = None  # the same runs, on the molecules that a frozen network had learned

    def on_unseen(self) -> "Runs":
        """All runs on the molecules that are new to all of them, if there are any."""
        known = {
            s.known.skeleton
            for c in (run.comparison for run in self.runs)
            for s in compress(c.samples, c.seen)
        }
        marks = [
            np.array([s.known.skeleton in known for s in run.comparison.samples])
            for run in self.runs
        ]
        if not known or any(each.all() for each in marks):
            return self
        seen, unseen = (
            [
                replace(run, comparison=run.comparison.take(each == side))
                for run, each in zip(self.runs, marks, strict=True)
            ]
            for side in (True, False)
        )
        return Runs(unseen, self.sweep, Runs(seen, self.sweep))

    @property
    def names(self) -> list[str]:
        """Of the runs, with the loss only where it tells them apart."""
        labels = [run.label for run in self.runs]
        several = len({label["loss"] for label in labels} - {""}) > 1
        return [
            f"{k['model']} ({k['loss']})" if several and k["loss"] else k["model"] for k in labels
        ]

    def table(self) -> pd.DataFrame:
        rows, baselines = [], {}
        for run in self.runs:
            scores = run.comparison.scores()
            baseline = scores.pop("baseline")
            rows.append(run.label | {name: scores[name] for name in baseline} | run.costs)
            rows[-1] |= {
                "rows": scores["molecules"],
                "seen_in_training": scores["seen_in_training"],
            }
            targets = run.comparison.model.targets
            name = "uncorrected baseline" if targets.has_baseline else "training mean"
            key = run.label["bins"] if self.sweep == "bins" else None
            baselines[key] = {"model": name, "loss": ""} | ({"bins": key} if key else {}) | baseline
        table = pd.DataFrame([*rows, *baselines.values()])
        return table.astype({name: float for name in table if name not in ("model", "loss")})

    def ranks(self) -> pd.DataFrame:
        """Each run's rank by every distance but its own loss, region by region."""
        table, rows = self.table()[: len(self.runs)], []
        for region in self.runs[0].comparison.model.targets.spectra[0].regions or [""]:
            ranked = table[["model", "loss"]].assign(region=region or "all")
            for metric in IN_REGIONS:
                scores = table[f"{metric}_{region}".rstrip("_")]
                own = [
                    bool(loss) and DISTANCES[loss] is DISTANCES[metric] for loss in table["loss"]
                ]
                ranked[metric] = scores.mask(own).rank(ascending=not is_similarity(metric))
            rows.append(ranked.assign(mean_rank=ranked[list(IN_REGIONS)].mean(axis=1)))
        return pd.concat(rows)

    def by_carbon_count(self) -> pd.DataFrame:
        frames = []
        for name, run in zip(self.names, self.runs, strict=True):
            carbons = np.array([sample.known.formula["C"] for sample in run.comparison.samples])
            width = CARBONS if np.ptp(carbons) > 4 * CARBONS else 1
            groups = pd.DataFrame(run.comparison.errors()).groupby(carbons // width * width)
            frame = groups.mean().assign(molecules=groups.size(), model=name)
            frames.append(frame.rename_axis("carbons_from").reset_index())
        return pd.concat(frames)

    def intervals(self) -> pd.DataFrame:
        """Scores with their 95% bootstrap intervals."""
        rows = [
            (name, score, *values)
            for name, run in zip(self.names, self.runs, strict=True)
            for score, values in run.comparison.intervals().items()
        ]
        return pd.DataFrame(rows, columns=["model", "score", "value", "low", "high"])

    def paired(self, columns: Sequence[str] = ()) -> pd.DataFrame:
        """Each two runs, and each run against `columns` of the data that hold other predictions.

        The difference is of mean errors on the rows that both have, with its 95% bootstrap
        interval over molecules, and the p of Wilcoxon's signed-rank test.
        """
        errors = {
            f"{n}" if self.names.count(n) == 1 else f"{n} #{k}": _errors(run.comparison)
            for k, (n, run) in enumerate(zip(self.names, self.runs, strict=True), 1)
        }
        models = set(errors)
        errors |= {column: _errors(self.runs[0].comparison, column) for column in columns}
        rows = [
            _test(a, b, errors[a], errors[b]) for a, b in combinations(errors, 2) if a in models
        ]
        return pd.DataFrame(rows)

    def write(self, folder: Path, columns: Sequence[str] = ()) -> None:
        """Every table and figure that applies."""
        from specml.analysis.report import scalar_pairs
        from specml.plotting import save
        from specml.plotting.comparisons import draw_parity
        from specml.plotting.scalars import draw_curves

        def lines(table: pd.DataFrame, x: str, y: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
            return {
                str(n): (rows[x].to_numpy(), rows[y].to_numpy())
                for n, rows in table.groupby("model", sort=False)
            }

        table, first = self.table(), self.runs[0].comparison
        write_table([table], folder / "benchmark.csv")
        if self.seen:
            write_table([self.seen.table()], folder / "seen.csv")
        errors = list(first.errors())[:4]
        if self.sweep:
            table = table[: len(self.runs)].assign(model=self.names)
            if "phi" in table:
                table["100 − Φ"], errors = (100 - table["phi"]).round(4), ["100 − Φ", *errors]
            curves = {error: lines(table, self.sweep, error) for error in errors}
            draw_curves(curves, self.sweep.replace("_", " "), True, folder / f"{self.sweep}.png")
            return
        sizes = self.by_carbon_count()
        write_table([sizes], folder / "by_carbon_count.csv")
        curves = {error: lines(sizes, "carbons_from", error) for error in errors}
        draw_curves(curves, "carbon atoms", path=folder / "by_carbon_count.png")
        write_table([self.intervals()], folder / "intervals.csv")
        if len(self.runs) > 1 or columns:
            write_table([self.paired(columns)], folder / "paired.csv")
        if len(self.runs) > 1 and first.model.targets.grid:
            write_table([self.ranks()], folder / "ranks.csv")
        pairs = {
            f"{name}: {scalar}": pair
            for name, run in zip(self.names, self.runs, strict=True)
            for scalar, pair in scalar_pairs(run.comparison).items()
        }
        save(draw_parity(pairs), folder / "parity.png")


def _errors(comparison: Comparison, column: str | None = None) -> pd.Series:
    """The first error of each row, by molecule and row, so that two runs line up."""
    values, samples = next(iter(comparison.errors().values())), comparison.samples
    if column:
        known = {name for sample in samples for name in sample.columns}
        if column.lower() not in map(str.lower, known):
            raise unknown("column", column, known)
        if not comparison.model.targets.scalars:
            raise InputError("a column can be compared with a scalar only")
        values = np.abs([s.scalar(column) for s in samples] - comparison.reference["scalars"][:, 0])
    rows = pd.DataFrame([(s.known.skeleton, s.where) for s in samples], columns=["molecule", "row"])
    return pd.Series(
        values, pd.MultiIndex.from_frame(rows.assign(site=rows.groupby("row").cumcount()))
    )


def _test(first: str, second: str, a: pd.Series, b: pd.Series) -> dict[str, Any]:
    from scipy.stats import wilcoxon

    both = pd.DataFrame({"a": a, "b": b}).dropna()
    molecules = (both["a"] - both["b"]).groupby(level=0).agg(["sum", "size", "mean"])
    row = {"first": first, "second": second, "rows": len(both)}
    if both.empty:
        return row
    sums, sizes = molecules[["sum", "size"]].to_numpy().T
    ends = interval(lambda rows: sums[rows].sum() / sizes[rows].sum(), len(molecules))
    row |= {"first_error": both["a"].mean(), "second_error": both["b"].mean()}
    row |= dict(zip(("low", "high"), ends or (), strict=False))
    return row | {"p": wilcoxon(molecules["mean"]).pvalue if molecules["mean"].any() else 1.0}
