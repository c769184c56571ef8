"""The report: one HTML file that holds its figures and tables."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.csvfile import read_csv
from wcst.engine.provenance import why
from wcst.engine.provenance.chain import chain, locate
from wcst.engine.provenance.records import Record, read_record
from wcst.engine.provenance.versions import mixtures
from wcst.experiments import controls
from wcst.experiments.points import in_words, swept_keys, value_in_words
from wcst.experiments.preference import summary_methods
from wcst.experiments.sweep import summary as sweep_summary
from wcst.figures.page import download, fill, picture
from wcst.figures.sampled import with_samples
from wcst.figures.titles import counted
from wcst.results.claims.criteria import NOT_RUN
from wcst.results.report.answer import CROSSINGS, answer
from wcst.results.report.cells import Run

_FOR_THE_ANSWER = (
    "preference",
    *CROSSINGS,
    "counterexamples_summary",
    "balance_summary",
    "solutions_summary",
    "datasets",
    "splits",
)
_MOST_SKIPPED_ROWS = 200
_FEWEST_SEEDS = 6  # Fewer cannot even try each order of three classes once.


def render_report(
    results: list[Path],
    name: str,
    report: dict[str, Any],
    datasets: list[dict[str, Any]],
    differences: list[list[str]] | None,
    runs: list[Run],
    titles: dict[str, str],
) -> str:
    """`results` are the tables and figures, in order. `differences` is None for a user's own data."""
    root = locate(results[0]).root
    paths = [path.absolute().relative_to(root).as_posix() for path in results]
    records = {path: record for path in paths if (record := read_record(root / path))}

    def table(stem: str) -> pd.DataFrame | None:
        return read_csv(root / f"tables/{stem}.csv") if f"tables/{stem}.csv" in records else None

    drawn = [record for path, record in records.items() if path.endswith(".png")]
    shown = [record for record in drawn if report["faces"] or not record["faces"]]
    tables = {stem: found for stem in _FOR_THE_ANSWER if (found := table(stem)) is not None}
    skipped = table("skipped")
    assert skipped is not None
    splits = read_csv(root / "tables/splits.csv")
    sizes = splits[splits["fact"].isin(["pictures", "left out"])].astype({"value": int})
    split = ["dataset", "cue_set", *swept_keys(splits)]
    claims = _claims(table("claims"), table("claims_cases"))
    context = {
        "swept": _swept(tables.get("preference", pd.DataFrame())),
        "name": name,
        "answers": [answer(dataset, tables, runs, titles) for dataset in datasets],
        "claims": claims,
        "untested": [claim for claim in claims if list(claim["verdicts"]) == [NOT_RUN]],
        "too_small": _too_few_seeds(tables.get("preference")) if claims else "",
        "figures": [_figure(root, record, records) | _of_a_sweep(record, tables, titles) for record in shown],
        "methods": None
        if (methods := table("methods")) is None
        else _methods(root, methods, tables["preference"], titles),
        "hidden": [record["path"] for record in drawn if record not in shown],
        "solutions": table("solutions_summary"),
        "parameter_space": table("parameter_space"),
        "counts": tables["datasets"],
        "classes": splits.loc[splits["fact"] == "class", [*split, "cue", "label", "name"]].astype(
            {"label": int}
        ),
        "sizes": sizes[[*split, "fact", "name", "value"]],
        # A report is passed around, and a file's name can tell as much as its picture.
        "skipped": skipped.head(_MOST_SKIPPED_ROWS) if report["faces"] else None,
        "skipped_count": len(skipped),
        "differences": differences,
        "samples": _samples(tables["datasets"], datasets),
        "has_utkface": any(dataset["kind"] == "utkface" for dataset in datasets),
        "mixtures": mixtures(records.values()),
        "kept": any(record["behind"]["kept"] for record in records.values()),
    }
    return fill(Path(__file__).with_name("page.html"), context)


def _samples(counts: pd.DataFrame, datasets: list[dict[str, Any]]) -> str:
    kinds = {each["name"]: each["kind"] for each in datasets}
    titles = {each["name"]: each["title"] or each["name"] for each in datasets}
    return with_samples("", counts, kinds, titles)


def _too_few_seeds(preference: pd.DataFrame | None) -> str:
    seeds = _FEWEST_SEEDS if preference is None else preference["seed"].nunique()
    return counted(seeds, "seed") if seeds < _FEWEST_SEEDS else ""


def _claims(claims: pd.DataFrame | None, cases: pd.DataFrame | None) -> list[dict[str, Any]]:
    if claims is None or cases is None:
        return []
    found = []
    for name, rows in claims.fillna("").groupby("id", sort=False):
        verdicts, own = Counter(rows["verdict"]), cases[cases["id"] == name].dropna(axis=1, how="all")
        if swept_keys(own):
            # What was not run is so at every point, and is said once.
            absent = own["verdict"] == NOT_RUN
            own = own[~(absent & own.duplicated(["dataset", "architecture", "verdict"]))]
        everywhere = len(rows) == 1 or list(verdicts) == [NOT_RUN]
        where = {verdict: "" if everywhere else f" at {n} of {len(rows)}" for verdict, n in verdicts.items()}
        listed = [
            case | {"where": _where(case, swept_keys(own))} for case in own.fillna("").to_dict("records")
        ]
        blank = {"reason": "", "evidence": ""}
        found.append(rows.iloc[0].to_dict() | {"verdicts": where, "cases": [blank | case for case in listed]})
    return found


def _where(case: dict[str, Any], keys: list[str]) -> str:
    point = {key: case[key] for key in keys if case["verdict"] != NOT_RUN}
    return f", at {in_words(point, case['architecture'])}" if point else ""


def _swept(preference: pd.DataFrame) -> list[str]:
    values = {key: map(value_in_words, preference[key].unique()) for key in swept_keys(preference)}
    return [f"{key} = {', '.join(each)}" for key, each in values.items()]


def _methods(root: Path, methods: pd.DataFrame, runs: pd.DataFrame, titles: dict[str, str]) -> dict[str, Any]:
    return {
        "table": summary_methods.for_a_reader(methods, titles, runs),
        "download": download(root / "tables/methods.csv"),
    }


def _of_a_sweep(record: Record, tables: dict[str, pd.DataFrame], titles: dict[str, str]) -> dict[str, Any]:
    """A figure of crossings has a short table, and its controls in its caption."""
    name = f"{Path(record['path']).stem}_summary"
    if name not in CROSSINGS:
        return {}
    runs = tables["preference"].merge(tables[name][["dataset", "cue_set"]].drop_duplicates())
    tally = controls.tally_runs(runs)
    control = f"All {tally.total} runs learned their task."
    if tally.failed:
        control = f"{tally.failed} of {tally.total} runs did not learn their task."
        control += " They are left out, except at a point where none did."
    return {
        "text": f"{record['settings']['caption']} {control}",
        "summary": sweep_summary.for_a_reader(tables[name], titles),
    }


def _figure(root: Path, record: Record, records: dict[str, Record]) -> dict[str, Any]:
    name = Path(record["path"]).stem
    tables = [used["path"] for used in record["inputs"]]
    own_summary = f"tables/{name}_summary.csv"
    # An experiment's further figures, such as balance_factors, offer its summary too.
    for summary in (own_summary, f"tables/{name.partition('_')[0]}_summary.csv"):
        if summary in records and summary not in tables:
            tables.append(summary)
    return {
        "name": name,
        "title": record["settings"].get("title") or name,
        "text": record["settings"].get("caption", ""),
        **picture(root / record["path"]),
        "summary": read_csv(root / own_summary) if own_summary in records else None,
        "downloads": {Path(path).name: download(root / path) for path in tables},
        "provenance": why.as_text(record, chain(root, [record["path"]])),
    }
