import shutil

import pandas as pd
import pytest
from browser import look_at

from wcst.csvfile import read_csv
from wcst.results.report.answer import answer


def test_the_report_works_offline_and_on_a_phone(smoke):
    page = look_at(smoke.results / "report.html")
    assert page.figures == len(list(smoke.results.glob("figures/*.png")))
    headings = ["The answer", "The paper's claims", "Figures", "The data", "How this study differs"]
    assert (
        sorted(
            headings, key=lambda heading: page.text.index(f"\n{heading}", page.text.index("The answer") - 1)
        )
        == headings
    )
    assert (
        page.text.index("too small to judge")
        < page.text.index("Which cue is chosen?")
        < page.text.index("\nThe paper's claims")
    )
    assert "datasets.dsprites.source" in page.text and "render_dsprites" in page.text
    assert page.downloads["preference.csv"] == (smoke.results / "tables/preference.csv").read_bytes()


def test_faces_are_shown_only_when_asked_for(mini):
    page = (mini.results / "report.html").read_text()
    assert "figure-samples_utkface" not in page and "coarse labels" in page
    mini.configure({"report": {"faces": True}})
    mini.snakemake()
    assert "figure-samples_utkface" in (mini.results / "report.html").read_text()


def test_snakemakes_own_report_has_the_captions_and_no_faces(mini):
    mini.snakemake("--report", "snakemake.zip")
    shutil.unpack_archive(mini.folder / "snakemake.zip", mini.folder / "unpacked")
    assert "the longest colored bar" in next(mini.folder.glob("unpacked/*/report.html")).read_text()
    names = {path.name for path in mini.folder.glob("unpacked/**/*.png")}
    assert "preference.png" in names and "samples_utkface.png" not in names


def test_the_fixed_tables_have_their_columns(smoke):
    columns = ["dataset", "cue_set", "architecture", "seed", "measure", "accuracy"]
    columns += ["pairing", "orders", "training_error", "epochs", "learned"]
    assert list(read_csv(smoke.results / "tables/preference.csv")) == columns
    split = read_csv(smoke.results / "splits/dsprites/all.csv")
    assert list(split)[:6] == ["source", "part", "color", "scale", "shape", "orientation"]
    assert set(read_csv(smoke.results / "tables/claims.csv")["verdict"]) == {"undecided", "not run"}


@pytest.mark.parametrize("name", ["solutions", "surface", "curvature", "basin", "path"])
def test_an_unconverged_solution_is_marked_in_each_table_built_on_it(smoke, name):
    scores = read_csv(smoke.results / "tables/solutions.csv").query("measure != 'diagonal'")
    top = scores.loc[scores.groupby("cue")["accuracy"].idxmax()]
    converged = dict(
        zip(top["cue"], (top["measure"] == top["cue"]) & (top["diagonal_error"] < 0.01), strict=True)
    )
    assert set(converged.values()) == {False, True}, "the study must have solutions of both kinds"
    for table in (read_csv(smoke.results / f"tables/{name}{end}.csv") for end in ("", "_summary")):
        ends = table[["preferred", "averted"] if name == "path" else ["cue"]]
        assert table["converged"].tolist() == ends.map(converged.get).all(axis=1).tolist()


def farm_answer(diagonal, grass, label=None):
    """The answer for one ViT, given its accuracies by seed."""
    scores = pd.DataFrame({"seed": range(len(grass)), "diagonal": diagonal, "animal": 0.5, "grass": grass})
    table = scores.melt("seed", var_name="measure", value_name="accuracy")
    table = table.assign(dataset="farm", cue_set="all", architecture="vit")
    return answer({"name": "farm", "title": None, "label": label}, {"preference": table})


@pytest.mark.parametrize(
    ("grass", "headline", "words"),
    [
        (
            [0.9, 0.91, 0.92],
            "ViT chose grass. Your label is animal",
            "The lead is clear: 38.5 to 43.5 points",
        ),
        ([0.9, 0.5, 0.6], "For ViT, no one cue is significantly ahead.", "not certain"),
        ([1.0, 0.2], "For ViT, no one cue is significantly ahead.", "not certain: -100.0 to 100.0 points"),
        ([0.501, 0.502, 0.503], "For ViT, no one cue is significantly ahead.", "The two are level"),
        ([0.9], "ViT chose grass.", "One run"),
    ],
)
def test_the_answer_says_which_cue_and_how_surely(grass, headline, words):
    found = farm_answer([1] * len(grass), grass, label="animal")
    assert found.headline.startswith(headline)
    assert words in found.choices["When animal and grass both give the label"][0]


@pytest.mark.parametrize(
    ("failed", "headline", "doubt"),
    [
        (0, "ViT chose grass.", "5 seeds)."),
        (1, "ViT chose grass.", "4 seeds). Left out, for not learning the task: 1 of 5 runs."),
        (2, "Too many runs of ViT", "2 of 5 runs. That is too many for this to decide anything."),
        (5, "Too many runs of ViT", "so this decides nothing. Where the cues agree it scores 60%."),
    ],
)
def test_the_answer_counts_the_runs_that_fail_the_control(failed, headline, doubt):
    found = farm_answer([0.6] * failed + [1] * (5 - failed), [0.6, 0.61, 0.62, 0.6, 0.61])
    assert found.headline.startswith(headline)
    assert found.choices["When animal and grass both give the label"][0].endswith(doubt)
