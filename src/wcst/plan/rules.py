"""What each rule writes. `{job}` is the job's name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    outputs: dict[str, str]
    gpu: bool = False
    final: bool = False
    """A table, figure or report: made again when missing. Other files are made only when needed."""
    local: bool = False
    """Light enough for a cluster's submitting host."""
    script: str | None = None
    """By default, the script named like the rule."""


def _files(folder: str, **names: str) -> dict[str, str]:
    return {role: f"{folder}/{{job}}{name}" for role, name in names.items()}


_DATA = _files("data", images="/images.h5", cues="/cues.csv", skipped="/skipped.csv", counts="/counts.csv")
_SCORES = _files("runs", table="/accuracy.csv", counts="/counts.csv")
_RUN = _SCORES | _files("runs", weights="/weights.safetensors", curve="/curve.csv")
_MEASURING = (
    "measure_surface",
    "measure_curvature",
    "measure_hessian",
    "measure_basin",
    "measure_path",
    "measure_plane",
    "measure_complexity",
    "add_counterexamples",
    "decode_cues",
    "vary_pairing",
    "plant_leak",
)

RULES: dict[str, Rule] = {
    **dict.fromkeys(("prepare_dsprites", "render_dsprites", "prepare_utkface", "prepare_table"), Rule(_DATA)),
    "split": Rule(
        _files("splits", split=".csv", classes=".json") | _files("measurements/split", table=".csv")
    ),
    "train": Rule(_RUN, gpu=True),
    # The same run as `train`, for an experiment that needs one which the preference test does not have.
    "train_reference": Rule(_RUN, gpu=True, script="train"),
    "score": Rule(_SCORES, gpu=True),
    "train_solution": Rule(
        _files("solutions", weights="/weights.safetensors", table="/accuracy.csv"), gpu=True
    ),
    "train_curve": Rule(_files("curves", curve=".safetensors"), gpu=True),
    **{name: Rule(_files(f"measurements/{name}", table=".csv"), gpu=True) for name in _MEASURING},
    **{name: Rule(_files(f"measurements/{name}", table=".csv")) for name in ("audit_dataset", "audit_split")},
    "sample": Rule(_files("tables", table=".csv"), final=True),
    "collect": Rule(_files("tables", table=".csv"), final=True, local=True),
    "summarize": Rule(_files("tables", table=".csv", markdown=".md", latex=".tex"), final=True, local=True),
    "judge": Rule(_files("tables", table=".csv", cases="_cases.csv"), final=True, local=True),
    "draw": Rule(_files("figures", png=".png", pdf=".pdf"), final=True, local=True),
    # A rule of its own, so that Snakemake's report can leave these figures out.
    "draw_faces": Rule(_files("figures", png=".png", pdf=".pdf"), final=True, local=True, script="draw"),
    "write_report": Rule({"page": "{job}.html"}, final=True, local=True),
}
