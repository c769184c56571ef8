"""Each rule of the verdict and the status: what it finds, what it says, and how often it errs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import wcst
from benchmarks.verdicts import PLANTED, SOUND, false_alarms, outcomes
from wcst.auditing.report.wording import effect, findings

QUICK = [design for design in SOUND if design.rows * design.cues <= 6000]


def coins(rows, *shares):
    random = np.random.default_rng(0)
    return random, *(random.random(rows) < share for share in shares)


def audited(label, said, **cues):
    return wcst.audit({"y": label, "said": said, **cues}, "y", "said")


@pytest.mark.parametrize("design", QUICK, ids=range(len(QUICK)))
def test_a_model_that_reads_no_cue_is_accused_in_at_most_one_run_of_twenty(design):
    assert false_alarms(design, runs=40, seed=1)["any"] <= 0.05


@pytest.mark.parametrize("name", PLANTED)
def test_each_planted_effect_gets_its_verdict(name):
    assert outcomes(name, rows=8000, runs=10, seed=1)["right"] >= 0.9


def test_a_mistake_that_is_surely_more_frequent_and_may_count_gets_no_all_clear():
    """15 false alarms of 150 against 1 of 150, which is too few to be sure of three times as many."""
    sick, portable, turn = np.arange(600) >= 300, np.arange(600) % 2 == 1, np.arange(600) // 2
    said = sick | (turn < np.where(portable, 15, 1))
    cue = audited(sick, said, portable=portable).cues.loc["portable"]
    assert cue["verdict"] == "undecided" and cue["high"] < 0.1
    more = np.tile(np.arange(600), 2 + cue["rows_wanted"] // 600)
    assert audited(sick[more], said[more], portable=portable[more]).status == "shortcut"


def test_a_class_pull_is_the_difference_of_two_counted_shares():
    random, snow, turned = coins(20_000, 0.5, 0.7)
    label = random.integers(20, size=len(snow))
    said = np.where((label == 3) & snow & turned, 7, label)
    found = audited(label, said, snow=snow)
    cue, share = found.to_dict()["cues"]["snow"], (said == 7)[(label == 3) & snow].mean()
    assert (cue["verdict"], cue["by"]) == ("shortcut", "class pull") and cue["pull"] < 0.05
    assert cue["class_pull"] | {"low": None} == {
        **{"pull": share, "low": None, "level": "True", "class": "3", "toward": "7"},
        **{"here": share, "elsewhere": 0},
    }
    assert f"mistakes {share:.0%} of class 3 for 7, and elsewhere 0%" in found.headline


def test_two_effects_that_cancel_in_the_mean_are_found():
    random, tag, turned = coins(9000, 0.5, 0.12)
    label = random.integers(3, size=len(tag))
    said = np.where(turned & (((label == 0) & tag) | ((label == 1) & ~tag)), 2, label)
    cue = audited(label, said, tag=tag).cues.loc["tag"]
    assert (cue["verdict"], cue["by"]) == ("shortcut", "class pull")


@pytest.mark.parametrize(
    "here, elsewhere, verdict", [(0.03, 0.003, "shortcut"), (0.006, 0.0005, "clear"), (0.06, 0.03, "clear")]
)
def test_a_rare_mistake_counts_if_it_triples_and_gains_a_point(here, elsewhere, verdict):
    random, sick, scanner = coins(60_000, 0.3, 0.5)
    said = sick | (random.random(len(sick)) < np.where(scanner, here, elsewhere))
    assert audited(sick, said, scanner=scanner).cues.loc["scanner", "verdict"] == verdict


def test_a_level_that_only_makes_the_model_less_sure_shifts_no_score():
    random, dim = coins(6000, 0.5)
    label = random.integers(10, size=len(dim))
    logits = (random.normal(size=(len(dim), 10)) + 8 * np.eye(10)[label]) * np.where(dim, 0.3, 1)[:, None]
    table = pd.DataFrame(logits).add_prefix("z").assign(y=label, dim=dim)
    assert wcst.audit(table, "y", [f"z{place}" for place in range(10)]).status == "clear"


def test_a_rare_finding_is_judged_by_its_scores_whatever_the_threshold():
    random, sick, tag = coins(20_000, 0.02, 0.5)
    score = expit(-8 + 2.6 * sick + 1.3 * tag + random.normal(size=len(sick)))
    table = {"y": sick, "score": score, "tag": tag}
    found = wcst.audit(table, "y", "score")
    assert found.auc == pytest.approx(roc_auc_score(sick, score)) and not found.at_chance
    assert tuple(found.cues.loc["tag", ["verdict", "by"]]) == ("shortcut", "shift")
    assert "raises its score for True" in found.headline and "--threshold" in " ".join(found.notes)

    rates, said = wcst.audit(table, "y", "score", threshold=0.002).rates.set_index("level"), score >= 0.002
    assert rates.loc["True", ["sensitivity", "specificity", "precision"]].tolist() == pytest.approx(
        [
            recall_score(sick[tag], said[tag]),
            recall_score(~sick[tag], ~said[tag]),
            precision_score(sick[tag], said[tag]),
        ]
    )


@pytest.mark.parametrize("in_the_sick, status", [(0, "shortcut"), (-1.4, "clear")])
def test_a_tag_that_raises_only_the_scores_of_the_healthy_is_found(in_the_sick, status):
    random, sick, tag = coins(30_000, 0.02, 0.5)
    score = expit(-9 + 4 * sick + tag * np.where(sick, in_the_sick, 1.3) + random.normal(size=len(sick)))
    found = wcst.audit({"y": sick, "score": score, "tag": tag}, "y", "score")
    assert found.status == status
    if status == "shortcut":
        expected = 2 * roc_auc_score(tag[~sick], score[~sick]) - 1
        cue = found.cues.loc["tag"]
        assert (cue["class_shift"], cue["class_shift_true"]) == (pytest.approx(expected), "False")
        assert "in class False, tag = True raises its score for True" in effect(
            cue.replace("shift", "class shift")
        )


def test_scores_that_tell_nothing_are_no_better_than_chance():
    random, sick, site = coins(4000, 0.02, 0.5)
    found = wcst.audit({"y": sick, "score": random.random(len(sick)) / 3, "site": site}, "y", "score")
    assert found.accuracy > 0.97 and "no better than chance" in found.headline and found.status == "undecided"


def test_two_cues_that_fail_only_together_are_both_named():
    _, label, first, second = coins(8000, 0.5, 0.5, 0.5)
    found = audited(label, label ^ (first ^ second) & (np.arange(8000) % 5 > 1), ruler=first, ink=second)
    assert set(found.cues["verdict"]) == {"clear"} and found.status == "suspect"
    assert "ruler = " in found.headline and "ink = " in found.headline
    assert found.pairs["accuracy"].tolist() == pytest.approx([0.4] * 4, abs=0.05)


def test_the_parts_of_a_failing_group_are_not_reported_as_pairs():
    _, label, ruler, site = coins(8000, 0.5, 0.3, 0.5)
    found = audited(label, label | ruler, ruler=ruler, site=site)
    assert len(found.failing) == 1 and found.pairs.empty


def test_a_weak_class_is_no_failing_group_but_the_headline_tells_of_it():
    _, rare, site, missed = coins(40_000, 0.1, 0.5, 0.6)
    found = audited(rare, rare & ~missed, site=site)
    assert (
        found.status == "clear"
        and f"right on only {(~missed)[rare].mean():.0%} of class True" in found.headline
    )


def test_cues_that_follow_another_are_listed_behind_it():
    random, label, mark, reads = coins(10_000, 0.5, 0.5, 0.4)
    bystanders = {f"near{place}": mark ^ (random.random(len(mark)) < 0.1) for place in range(12)}
    found = audited(label, np.where(reads, mark, label), **bystanders, mark=mark)
    assert found.shortcuts == ["mark"] and set(found.cues["follows"][1:]) == {"mark"}
    assert "takes mark as a shortcut" in found.headline and "near" not in found.headline
    assert all(name in findings(found)[0] for name in bystanders)


def test_two_shortcuts_that_go_together_both_remain():
    random, label, mark, differs = coins(20_000, 0.5, 0.5, 0.2)
    said = np.select([(luck := random.random(len(mark))) < 0.3, luck < 0.6], [mark, mark ^ differs], label)
    assert set(audited(label, said, mark=mark, frame=mark ^ differs).shortcuts) == {"mark", "frame"}


def test_a_column_that_gives_the_label_does_not_lead():
    random, mark, reads = coins(12_000, 0.5, 0.2)
    age = random.uniform(0, 90, len(mark)).round(1)
    said = np.where(reads, mark, age + random.normal(0, 25, len(age)) > 45)
    found = audited(age > 45, said, age=age, mark=mark)
    assert found.cues["verdict"].to_dict() == {"mark": "shortcut", "age": "shortcut"}
    assert "takes mark as" in found.headline and "can be read from age" in " ".join(found.notes)
    assert "may be the task itself" in audited(age > 45, said, age=age).headline


@pytest.mark.parametrize("sites", ["ABC", "A"])
def test_levels_with_under_a_hundredth_of_the_rows_cannot_prevent_a_clear(sites):
    random, label, slip = coins(20_000, 0.5, 0.05)
    site = random.choice(list(sites), len(label)).astype(object)
    site[:1], site[1:9] = None, "Z"
    found = audited(label, label ^ slip, site=site)
    assert found.status == "clear" and "too rare to judge" in found.headline
    assert "site = Z, (missing)" in " ".join(found.notes)
    site[:300] = np.arange(300) // 10
    assert audited(label, label ^ slip, site=site.astype(str)).status == "undecided"


def test_a_rare_level_can_still_be_a_shortcut():
    _, label, ruler = coins(20_000, 0.5, 0.005)
    assert audited(label, label | ruler, ruler=ruler).status == "shortcut"


def test_a_clear_headline_bounds_the_effect_in_a_single_class():
    random, tag, turned = coins(6000, 0.5, 0.02)
    label = random.integers(10, size=len(tag))
    found = audited(label, np.where((label == 0) & tag & turned, 1, label), tag=tag)
    bound = found.cues.loc["tag", "class_high"]
    assert found.status == "clear" and 0.02 < bound < 0.15
    assert (
        f"up to {np.ceil(100 * bound):.0f} points" in found.headline and "no column names" in found.headline
    )
