"""Verdicts on the paper's claims, from a study's tables."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import pandas as pd

from wcst.experiments.points import Point, points, swept_keys
from wcst.results.claims.criteria import NOT_RUN, Check, case_verdict, overall
from wcst.results.claims.paper import CLAIMS, Claim

_COMPARISON = [
    "comparison",
    "verdict",
    "mean",
    "low",
    "high",
    "claimed",
    "runs",
    "left_out",
    "runs_needed",
    "outlook",
]


def judge(
    tables: Mapping[str, pd.DataFrame], scale: Mapping[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """A row for each claim, for each of its data sets and architectures, and for each comparison in those.

    `scale` says, for each experiment, how its size differs from the paper's. A claim about a swept table is
    judged at each point, and its rows have the point's values.
    """
    claims, cases, comparisons = [], [], []
    for claim, point, rows in _each_point(tables):
        own = []
        for dataset, architecture in product(claim.checks, claim.architectures):
            about = {"id": claim.id, "dataset": dataset, "architecture": architecture, **point}
            checks = _checks(claim, rows, dataset, architecture)
            own.append(about | _case(checks))
            comparisons += [about | _comparison(check) for check in checks]
        verdict = overall([str(case["verdict"]) for case in own])
        evidence = [
            f"{case['dataset']}, {case['architecture']}: "
            + "; ".join(str(case[part]) for part in ("verdict", "reason", "evidence") if case[part])
            for case in own
        ]
        note = scale.get(claim.table.removesuffix("_summary"), "")
        claims.append(
            {
                "id": claim.id,
                **point,
                "verdict": verdict,
                "statement": claim.statement,
                "evidence": " | ".join(evidence),
                "scale": "" if verdict == NOT_RUN else note,
            }
        )
        cases += own
    keys = dict.fromkeys(key for table in tables.values() for key in swept_keys(table))
    columns = ["id", "dataset", "architecture", *keys, *_COMPARISON]
    compared = pd.DataFrame(comparisons, columns=columns).astype({"runs_needed": "Int64"})
    return pd.DataFrame(claims), pd.DataFrame(cases), compared


def _each_point(tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[Claim, Point, pd.DataFrame]]:
    for claim in CLAIMS:
        for point, rows in points(tables.get(claim.table, pd.DataFrame())):
            yield claim, point, rows


def _checks(claim: Claim, rows: pd.DataFrame, dataset: str, architecture: str) -> list[Check]:
    try:
        subjects = dict(iter(rows.groupby(["dataset", "architecture"])))
        return list(claim.checks[dataset](subjects[dataset, architecture]))
    except KeyError:
        return []


def _case(checks: list[Check]) -> dict[str, Any]:
    if not checks:
        return {"verdict": NOT_RUN, "reason": "", "runs": 0, "evidence": ""}
    verdict, reason = case_verdict(checks)
    evidence = " & ".join(map(str, checks))
    return {
        "verdict": verdict,
        "reason": reason,
        "runs": min(len(check.values) for check in checks),
        "evidence": evidence,
    }


def _comparison(check: Check) -> dict[str, Any]:
    runs = len(check.values), check.left_out, check.runs_needed
    values = check.name, check.verdict, *check.shown, check.claimed, *runs, check.outlook
    return dict(zip(_COMPARISON, values, strict=True))
