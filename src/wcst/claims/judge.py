"""Verdicts on the paper's claims, from a study's tables."""

from collections.abc import Mapping
from itertools import product

import pandas as pd

from wcst.claims.criteria import NOT_RUN, case_verdict, overall
from wcst.claims.paper import CLAIMS, Claim


def judge(tables: Mapping[str, pd.DataFrame], scale: Mapping[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim, and a row for each of its data sets and architectures.

    `scale` says, for each experiment, how its size differs from the paper's.
    """
    claims, cases = [], []
    for claim in CLAIMS:
        own = [_case(claim, tables, *subject) for subject in product(claim.checks, claim.architectures)]
        verdict = overall([str(case["verdict"]) for case in own])
        evidence = [
            f"{case['dataset']}, {case['architecture']}: "
            + "; ".join(str(case[part]) for part in ("verdict", "reason", "evidence") if case[part])
            for case in own
        ]
        note = scale.get(claim.table.removesuffix("_summary")) or "The paper's."
        claims.append(
            {
                "id": claim.id,
                "verdict": verdict,
                "statement": claim.statement,
                "evidence": " | ".join(evidence),
                "scale": "" if verdict == NOT_RUN else note,
            }
        )
        cases += own
    return pd.DataFrame(claims), pd.DataFrame(cases)


def _case(
    claim: Claim, tables: Mapping[str, pd.DataFrame], dataset: str, architecture: str
) -> dict[str, object]:
    about = {"id": claim.id, "dataset": dataset, "architecture": architecture}
    try:
        subjects = dict(iter(tables[claim.table].groupby(["dataset", "architecture"])))
        checks = list(claim.checks[dataset](subjects[dataset, architecture]))
    except KeyError:
        return {**about, "verdict": NOT_RUN, "reason": "", "runs": 0, "evidence": ""}
    verdict, reason = case_verdict(checks)
    evidence = " & ".join(map(str, checks))
    return {
        **about,
        "verdict": verdict,
        "reason": reason,
        "runs": len(checks[0].values),
        "evidence": evidence,
    }
