"""Two audits side by side, paired by picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wcst.auditing.predictions import coding
from wcst.auditing.predictions.intervals import paired_differences, renumbered
from wcst.auditing.report.sections import Section, of_finding, read_stored, sections_of
from wcst.csvfile import read_csv
from wcst.data.split_column import TRAIN, held_out
from wcst.errors import InputError

_LEVELS = 3


@dataclass(frozen=True)
class PairedAudits:
    """For the models' classes, or for one finding."""

    a: Section
    b: Section
    differences: pd.DataFrame
    """All the paired pictures, and then each `class` and each group, with its `cue` and `level`.

    Each has its `rows`, the accuracies `A` and `B`, how many pictures B has `mended` and `broken`, and the
    `difference` B − A from `low` to `high`. The intervals of the classes and groups hold for all together.
    """
    notes: list[str]


def is_audit(folder: Path) -> bool:
    return (folder / "tables/audit.json").is_file()


def pair_audits(first: Path, second: Path) -> tuple[list[PairedAudits], list[str]]:
    """One for each finding that both have, and sentences on what has no partner."""
    ours, our_rows = _read(first)
    theirs, their_rows = _read(second)
    if len(ours) == len(theirs) == 1:
        pairs = [(*ours.values(), *theirs.values())]
    else:
        pairs = [(section, theirs[name]) for name, section in ours.items() if name in theirs]
    met = [id(section) for pair in pairs for section in pair]
    unpaired = [
        f"Only {side} has {'one label an image' if name is None else f'the finding {name}'}."
        for side, sections in (("A", ours), ("B", theirs))
        for name, section in sections.items()
        if id(section) not in met
    ]
    paired = [
        _pair(a, b, of_finding(our_rows, a.finding), of_finding(their_rows, b.finding)) for a, b in pairs
    ]
    return paired, unpaired


def _read(folder: Path) -> tuple[dict[str | None, Section], pd.DataFrame]:
    try:
        sections = sections_of(*read_stored(folder))
        rows = read_csv(folder / "tables/predictions.csv")
        rows = rows.assign(
            **{name: rows[name].map(coding.spell) for name in ("source", "label", "prediction")}
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError):
        raise InputError(f"The tables in {folder} are damaged or incomplete. Run that audit again.") from None
    # Format 1 kept the patients only beside the list of pictures.
    if "group" not in rows and "group" in (listed := _listed(folder)):
        rows["group"] = rows["source"].map(
            dict(zip(listed["source"].map(coding.spell), listed["group"], strict=True))
        )
    return {section.finding: section for section in sections}, rows


def _listed(folder: Path) -> pd.DataFrame:
    path = folder / "audit/pictures.csv"
    return read_csv(path) if path.is_file() else pd.DataFrame()


def _pair(a: Section, b: Section, ours: pd.DataFrame, theirs: pd.DataFrame) -> PairedAudits:
    ours, theirs = _by_picture(ours), _by_picture(theirs)
    scored = [rows.index[held_out(rows["split"])] for rows in (ours, theirs)]
    both = scored[0].intersection(scored[1], sort=False)
    notes = []
    for side, own, other in (("A", scored[0], theirs), ("B", scored[1], ours)):
        if alone := len(own) - len(both):
            trained = int((other["split"].reindex(own) == TRAIN).sum())
            why = f", of which the other model was trained on {trained:,}" if trained else ""
            notes.append(f"Left out: {alone:,} images that only {side} was scored on{why}.")
    ours, theirs = ours.loc[both], theirs.loc[both]
    same = ours["label"].str.casefold() == theirs["label"].str.casefold()
    if not same.all():
        notes.append(f"Left out: {int((~same).sum()):,} images that have another label in A than in B.")
    if not same.any():
        return PairedAudits(a, b, pd.DataFrame(), notes)
    ours, theirs = ours[same], theirs[same]
    right = np.stack([(rows["label"] == rows["prediction"]).to_numpy() for rows in (ours, theirs)])
    grouped = next((rows["group"] for rows in (ours, theirs) if "group" in rows), None)
    units = np.arange(len(ours)) if grouped is None else coding.units(grouped)

    labels = coding.categories(ours["label"])
    cues = {
        name: _levels(rows[name], each, name)
        for each, rows in ((b, theirs), (a, ours))
        for name in each.cues.index
    }
    whole = coding.Coded(np.zeros(len(ours), int), [""])
    comparisons = len(labels.names) * (1 + sum(len(cue.names) for cue in cues.values()))
    tables = [_differences(whole.codes, right, units, 1)]
    for name, cue in {None: whole, **cues}.items():
        cell, cells = renumbered(labels.codes.astype(np.int64) * len(cue.names) + cue.codes)
        label, level = np.divmod(cells, len(cue.names))
        named = {
            "class": np.array(labels.names, object)[label],
            "cue": name,
            "level": np.array(cue.names, object)[level],
        }
        tables.append(_differences(cell, right, units, comparisons).assign(**named))
    return PairedAudits(a, b, pd.concat(tables, ignore_index=True), notes)


def _by_picture(rows: pd.DataFrame) -> pd.DataFrame:
    """A picture may have several rows, one for each object in it."""
    return rows.set_index(["source", rows.groupby("source").cumcount()])


def _levels(column: pd.Series, section: Section, name: str) -> coding.Coded:
    """Value by value, unless the audit cut the cue into fewer levels."""
    by_value = coding.levels(column)
    if len(by_value.names) - 1 <= section.groups.loc[section.groups["cue"] == name, "level"].nunique():
        return by_value
    if column.dtype.kind not in "iuf":
        column = pd.to_datetime(column, format="ISO8601", errors="coerce")
    return coding.intervals(column, _LEVELS, np.ones(len(column), bool))


def _differences(cells: np.ndarray, right: np.ndarray, units: np.ndarray, comparisons: int) -> pd.DataFrame:
    rows, change = np.bincount(cells), right[1].astype(int) - right[0]
    difference, low, high = paired_differences(cells, change, units, comparisons)
    return pd.DataFrame(
        {
            "rows": rows,
            "A": np.bincount(cells, right[0]) / rows,
            "B": np.bincount(cells, right[1]) / rows,
            "mended": np.bincount(cells, change > 0).astype(int),
            "broken": np.bincount(cells, change < 0).astype(int),
            "difference": difference,
            "low": low,
            "high": high,
        }
    )
