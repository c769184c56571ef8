# The audit of a trained model. A study that has `audit.model` runs these rules in place of the experiments.
from pathlib import Path

from wcst.auditing.settings import MENDED, MOST_PASSES
from wcst.engine.rules.audit import (
    audit_key,
    audited_pictures,
    edits_to_try,
    fetching_params,
    network,
    streaming,
)
from wcst.engine.rules.files import ENVIRONMENT
from wcst.engine.rules.resources import without_model
from wcst.engine.rules.wildcards import one_of
from wcst.engine.staleness.params import Handling, Setting, Source
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.report import tables_and_figures

AUDIT = study.audit


rule list_pictures:
    """From the user's table, or tree of folders."""
    output:
        pictures=study.folder / "audit/pictures.csv",
        cues=study.folder / "audit/attributes.csv",
        facts=study.folder / "audit/listing.json",
    log:
        study.folder / "logs/audit/list_pictures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        columns=audit_key(study, "columns"),
        classes=audit_key(study, "classes"),
        transforms=bool(AUDIT.model.transform),
        table=AUDIT.table and Source("audit.table", AUDIT.table),
        images=audited_pictures(study),
    script:
        "../workflow/scripts/list_pictures.py"


rule fetch_model:
    """On the submitting host, since compute nodes often have no network. It tries a few pictures too."""
    input:
        pictures=rules.list_pictures.output.pictures,
    output:
        model=study.folder / "audit/model.safetensors",
    log:
        study.folder / "logs/audit/fetch_model.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **fetching_params(study, "model"),
        classes=audit_key(study, "classes"),
        images=audited_pictures(study),
    script:
        "../workflow/scripts/fetch_model.py"


rule predict:
    input:
        pictures=rules.list_pictures.output.pictures,
        model=rules.fetch_model.output.model,
    output:
        outputs=study.folder / "audit/outputs.h5",
    log:
        study.folder / "logs/audit/predict.log",
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **streaming(study),
    params:
        seed=0,
        model=network(study, "model"),
        images=audited_pictures(study),
    script:
        "../workflow/scripts/predict.py"


rule measure_looks:
    """The built-in embedding, and the measured factors."""
    input:
        pictures=rules.list_pictures.output.pictures,
    output:
        looks=study.folder / "audit/looks.h5",
    log:
        study.folder / "logs/audit/measure_looks.log",
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **without_model(study),
    params:
        images=audited_pictures(study),
    script:
        "../workflow/scripts/measure_looks.py"


if AUDIT.embedding:

    rule fetch_embedding:
        output:
            model=study.folder / "audit/embedder.safetensors",
        log:
            study.folder / "logs/audit/fetch_embedding.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **fetching_params(study, "embedding"),
        script:
            "../workflow/scripts/fetch_model.py"

    rule embed:
        """Another network's view of the pictures, for shortcuts that lie in what they show."""
        input:
            pictures=rules.list_pictures.output.pictures,
            model=rules.fetch_embedding.output.model,
        output:
            embedding=study.folder / "audit/embedding.h5",
        log:
            study.folder / "logs/audit/embed.log",
        conda:
            ENVIRONMENT
        threads: study.compute.threads
        resources:
            **streaming(study),
        params:
            seed=0,
            model=network(study, "embedding"),
            images=audited_pictures(study),
        script:
            "../workflow/scripts/embed.py"


rule try_edits:
    """Which parts of a picture the model's answer follows. It reads no cue, so no edit to one runs it again."""
    input:
        pictures=rules.list_pictures.output.pictures,
        model=rules.fetch_model.output.model,
        outputs=rules.predict.output.outputs,
        looks=rules.measure_looks.output.looks,
        embedding=rules.embed.output.embedding if AUDIT.embedding else [],
    output:
        edits=study.folder / "tables/edits.csv",
        edit_map=study.folder / "tables/edit_map.csv",
        untried=study.folder / "audit/untried.csv",
        slice_causes=study.folder / "audit/slice_causes.csv",
        edit_thumbnails=study.folder / "audit/edit_thumbnails.csv",
    log:
        study.folder / "logs/audit/try_edits.log",
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **streaming(study, scored=MOST_PASSES),
    params:
        seed=0,
        edits=edits_to_try(study),
        slices=audit_key(study, "slices"),
        threshold=audit_key(study, "threshold"),
        model=network(study, "model"),
        images=audited_pictures(study),
    script:
        "../workflow/scripts/try_edits.py"


rule examine_model:
    """The cues' verdicts, the groups and the slices, and the rows that the remedies get."""
    input:
        **rules.list_pictures.output,
        edits=rules.try_edits.output.edits,
        untried=rules.try_edits.output.untried,
        slice_causes=rules.try_edits.output.slice_causes,
        outputs=rules.predict.output.outputs,
        looks=rules.measure_looks.output.looks,
        embedding=rules.embed.output.embedding if AUDIT.embedding else [],
    output:
        summary=study.folder / "tables/audit.json",
        predictions=study.folder / "tables/predictions.csv",
        suspect_labels=study.folder / "tables/suspect_labels.csv",
        cues=study.folder / "tables/cues.csv",
        groups=study.folder / "tables/groups.csv",
        slices=study.folder / "tables/slices.csv",
        slices_summary=study.folder / "tables/slices_summary.csv",
        factors=study.folder / "tables/factors.csv",
        skipped=study.folder / "tables/skipped.csv",
        thumbnails=study.folder / "audit/thumbnails.csv",
        roles=study.folder / "audit/roles.csv",
    log:
        study.folder / "logs/audit/examine_model.log",
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        thresholds=audit_key(study, "thresholds"),
        threshold=audit_key(study, "threshold"),
        slices=audit_key(study, "slices"),
        images=audited_pictures(study),
    script:
        "../workflow/scripts/examine_model.py"


rule try_remedy:
    input:
        pictures=rules.list_pictures.output.pictures,
        edits=rules.try_edits.output.edits,
        model=rules.fetch_model.output.model,
        outputs=rules.predict.output.outputs,
        roles=rules.examine_model.output.roles,
    output:
        answers=study.folder / "audit/{remedy}/answers.csv",
        weights=study.folder / "audit/{remedy}/weights.safetensors",
    log:
        study.folder / "logs/audit/{remedy}.log",
    wildcard_constraints:
        remedy=one_of(AUDIT.tried),
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **streaming(study, trained=max(AUDIT.remedies.pictures, AUDIT.remedies.edited_pictures)),
    params:
        remedy=lambda wildcards: wildcards.remedy,
        seed=AUDIT.remedies.seed,
        remedies=audit_key(study, "remedies"),
        edits=edits_to_try(study),
        threshold=audit_key(study, "threshold"),
        precision=study.precision,
        model=network(study, "model"),
        images=audited_pictures(study),
    script:
        "../workflow/scripts/try_remedy.py"


rule compare_remedies:
    """Chooses a remedy, and tries the edits again on the model that it made."""
    input:
        pictures=rules.list_pictures.output.pictures,
        model=rules.fetch_model.output.model,
        edits=rules.try_edits.output.edits,
        roles=rules.examine_model.output.roles,
        answers=expand(rules.try_remedy.output.answers, remedy=AUDIT.tried),
        weights=expand(rules.try_remedy.output.weights, remedy=AUDIT.tried),
    output:
        table=study.folder / "tables/remedies.csv",
        edits_after=study.folder / "tables/edits_after.csv",
    log:
        study.folder / "logs/audit/compare_remedies.log",
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **streaming(study, scored=MOST_PASSES),
    params:
        seed=0,
        edits=edits_to_try(study),
        threshold=audit_key(study, "threshold"),
        model=network(study, "model"),
        images=audited_pictures(study),
    script:
        "../workflow/scripts/compare_remedies.py"


use rule draw as draw_edits with:
    input:
        edits=rules.try_edits.output.edits,
        edit_map=rules.try_edits.output.edit_map,
    output:
        **figure_files(study, "edits"),
    log:
        study.folder / "logs/draw/edits.log",
    params:
        **figure_params(study, "edits", "wcst.auditing.figures.edits", datasets=[]),


use rule draw as draw_edit_pairs with:
    input:
        edit_thumbnails=rules.try_edits.output.edit_thumbnails,
    output:
        **figure_files(study, "edit_pairs", shown=study.report.faces),
    log:
        study.folder / "logs/draw/edit_pairs.log",
    params:
        **figure_params(study, "edit_pairs", "wcst.auditing.figures.edit_pairs", datasets=[]),
        faces=True,


use rule draw as draw_pulls with:
    input:
        cues=rules.examine_model.output.cues,
    output:
        **figure_files(study, "pulls"),
    log:
        study.folder / "logs/draw/pulls.log",
    params:
        **figure_params(
            study,
            "pulls",
            "wcst.auditing.figures.pulls",
            datasets=[],
            band=[AUDIT.thresholds.shortcut, AUDIT.thresholds.clear],
        ),


use rule draw as draw_slices with:
    input:
        thumbnails=rules.examine_model.output.thumbnails,
    output:
        **figure_files(study, "slices", shown=study.report.faces),
    log:
        study.folder / "logs/draw/slices.log",
    params:
        **figure_params(study, "slices", "wcst.auditing.figures.slices", datasets=[]),
        faces=True,


use rule draw as draw_remedies with:
    input:
        remedies=rules.compare_remedies.output.table,
    output:
        **figure_files(study, "remedies"),
    log:
        study.folder / "logs/draw/remedies.log",
    params:
        **figure_params(study, "remedies", "wcst.auditing.figures.remedies", datasets=[]),


rule write_audit:
    """If a remedy helped, it also copies its weights to mended.safetensors, which no rule could promise."""
    input:
        results=tables_and_figures(study, rules),
        weights=rules.compare_remedies.input.weights,
    output:
        page=study.folder / "report.html",
    log:
        study.folder / "logs/audit/write_audit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name=study.name,
        model=Path(AUDIT.model.name).name if Path(AUDIT.model.name).is_absolute() else AUDIT.model.name,
        thresholds=audit_key(study, "thresholds"),
        faces=Setting(study.report.faces, "report.faces"),
        handling=Handling(reusable=False, may_replace=(MENDED,)),
    script:
        "../workflow/scripts/write_audit.py"
