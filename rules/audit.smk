# The audit of a trained model. A study that has `audit.model` runs these rules in place of the experiments.
from pathlib import Path

from wcst.auditing.settings import MENDED
from wcst.engine.rules.audit import audit_params, audit_resources, fetching_params
from wcst.engine.rules.files import ENVIRONMENT
from wcst.engine.staleness.params import Handling, Setting
from wcst.results.rules.figures import audit_figure_files, audit_figures

AUDIT = study.audit
TABLES = ["predictions", "suspect_labels", "cues", "groups", "slices", "slices_summary", "factors", "skipped"]
TABLES += ["edits", "edit_map", "parts", "copies", "remedies", "edits_after"]
THUMBNAILS = ["thumbnails", "edit_thumbnails", "gallery_thumbnails"]
FINDINGS = {
    "summary": study.folder / "tables/audit.json",
    **{name: study.folder / f"tables/{name}.csv" for name in TABLES},
    **{name: study.folder / f"audit/{name}.csv" for name in THUMBNAILS},
    **{remedy: study.folder / f"audit/{remedy}/weights.safetensors" for remedy in AUDIT.tried},
}


rule fetch_model:
    """On the submitting host, since compute nodes often have no network. It tries a few pictures too."""
    output:
        model=study.folder / "audit/{network}.safetensors",
    log:
        study.folder / "logs/audit/fetch_{network}.log",
    wildcard_constraints:
        network="model|embedder|parts",
    localrule: True
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    params:
        **fetching_params(study),
    script:
        "../workflow/scripts/fetch_model.py"


rule audit_model:
    """All of src/wcst/auditing/run.py."""
    input:
        model=study.folder / "audit/model.safetensors",
        embedding=study.folder / "audit/embedder.safetensors" if AUDIT.embedding else [],
        parts_network=study.folder / "audit/parts.safetensors" if AUDIT.parts_network else [],
    output:
        **FINDINGS,
    log:
        study.folder / "logs/audit/audit_model.log",
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **audit_resources(study),
    params:
        **audit_params(study),
    script:
        "../workflow/scripts/audit_model.py"


rule write_audit:
    """If a remedy helped, it also copies its weights to mended.safetensors, which no rule could promise."""
    input:
        **FINDINGS,
    output:
        **audit_figure_files(study),
        page=study.folder / "report.html",
    log:
        study.folder / "logs/audit/write_audit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name=study.name,
        model=Path(AUDIT.model.name).name if Path(AUDIT.model.name).is_absolute() else AUDIT.model.name,
        thresholds=Setting(AUDIT.thresholds, "audit.thresholds"),
        figures=audit_figures(study),
        faces=Setting(study.report.faces, "report.faces"),
        handling=Handling(reusable=False, may_replace=(MENDED,)),
    script:
        "../workflow/scripts/write_audit.py"
