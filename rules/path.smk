# A curve of low diagonal loss from the preferred cue's solution to the averted one's (Figure 7).
PLANE_SHARDS = min(study.path.shards, study.path.plane_points)


rule train_curve:
    """Unless the data set names the two ends, the `reference` runs choose them from all its cues."""
    input:
        **SPLIT,
        solution=lambda w: paths(
            rules.train_solution.output.weights,
            (
                subject(w).labels | {"cue": cue, "repeat": w.repeat}
                for cue in study.datasets[w.dataset].path or subject(w).cues
            ),
        ),
        reference=lambda w: [] if study.datasets[w.dataset].path else runs_of(w, range(study.probes.repeats)),
    output:
        curve=RESULTS / "curves" / SUBJECT / "repeat{repeat}.safetensors",
    log:
        LOGS / "train_curve" / SUBJECT / "repeat{repeat}.log",
    group:
        "train_curve"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(trained=lambda s: study.path.epochs * s.sizes.diagonal, batch=study.path.batch_size),
    params:
        **TRAINING,
        path=section("path", "epochs", "batch_size"),
        ends=lambda w: of_dataset("path", lambda dataset: dataset.path or subject(w).cues)(w),
    script:
        "../workflow/scripts/train_curve.py"


rule measure_path:
    input:
        **SPLIT,
        curve=rules.train_curve.output.curve,
    output:
        table=MEASURED / "measure_path" / SUBJECT / "repeat{repeat}.csv",
    log:
        LOGS / "measure_path" / SUBJECT / "repeat{repeat}.log",
    group:
        "measure_path"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            scored=lambda s: study.path.points * (4 * s.sizes.diagonal + 2 * s.sizes.full + s.sizes.test)
        ),
    params:
        **MODEL,
        path=section("path", "points"),
    script:
        "../workflow/scripts/measure_path.py"


rule measure_plane:
    input:
        **SPLIT,
        curve=rules.train_curve.output.curve,
    output:
        table=MEASURED / "measure_plane" / SUBJECT / "repeat{repeat}-{shard}.csv",
    log:
        LOGS / "measure_plane" / SUBJECT / "repeat{repeat}-{shard}.log",
    group:
        "measure_plane"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(scored=lambda s: 2.5 * study.path.plane_points**2 * sum(s.sizes[:2]) / PLANE_SHARDS),
    params:
        **MODEL,
        path=section("path", "plane_points"),
        shard=shard(PLANE_SHARDS, "path.shards"),
    script:
        "../workflow/scripts/measure_plane.py"


rule collect_path:
    input:
        parts=paths(rules.measure_path.output.table, each_repeat()),
    output:
        table=TABLES / "path.csv",
    log:
        LOGS / "collect/path.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_repeat()),
    script:
        "../workflow/scripts/collect.py"


rule collect_path_planes:
    input:
        parts=paths(rules.measure_plane.output.table, each_repeat(PLANE_SHARDS)),
    output:
        table=TABLES / "path_planes.csv",
    log:
        LOGS / "collect/path_planes.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_repeat(PLANE_SHARDS)),
    script:
        "../workflow/scripts/collect.py"


rule summarize_path:
    input:
        table=rules.collect_path.output.table,
    output:
        **formats("path_summary"),
    log:
        LOGS / "summarize/path.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("path"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_path:
    input:
        table=rules.collect_path.output.table,
        summary=rules.summarize_path.output.table,
        planes=rules.collect_path_planes.output.table,
    output:
        **pictures("path"),
    log:
        LOGS / "draw/path.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("path"),
    script:
        "../workflow/scripts/draw.py"
