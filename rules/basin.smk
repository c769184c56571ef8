# Training on the diagonal again, from ever further off each solution (Figure 6).
BASIN_SHARDS = min(study.basin.shards, study.basin.radii)


rule measure_basin:
    """Its time is asked for as if every run went on to the end, as only the first repeat's do."""
    input:
        **SPLIT,
        solution=rules.train_solution.output.weights,
    output:
        table=MEASURED / "measure_basin" / SUBJECT / "{cue}/repeat{repeat}-{shard}.csv",
    log:
        LOGS / "measure_basin" / SUBJECT / "{cue}/repeat{repeat}-{shard}.log",
    group:
        "measure_basin"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            trained=lambda s: study.basin.radii * study.basin.epochs * s.sizes.diagonal / BASIN_SHARDS,
            scored=lambda s: study.basin.radii * (s.sizes.diagonal + s.sizes.test) / BASIN_SHARDS,
            batch=study.basin.batch_size,
        ),
    params:
        **TRAINING,
        basin=section(
            "basin",
            "largest",
            "radii",
            "crowding",
            "epochs",
            "batch_size",
            "on_entry",
            "error",
            "check_every",
        ),
        shard=shard(BASIN_SHARDS, "basin.shards"),
    script:
        "../workflow/scripts/measure_basin.py"


rule collect_basin:
    input:
        parts=paths(rules.measure_basin.output.table, each_solution(BASIN_SHARDS)),
    output:
        table=TABLES / "basin.csv",
    log:
        LOGS / "collect/basin.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_solution(BASIN_SHARDS)),
    script:
        "../workflow/scripts/collect.py"


rule summarize_basin:
    input:
        table=rules.collect_basin.output.table,
    output:
        **formats("basin_summary"),
    log:
        LOGS / "summarize/basin.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("basin"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_basin:
    input:
        table=rules.collect_basin.output.table,
        summary=rules.summarize_basin.output.table,
    output:
        **pictures("basin"),
    log:
        LOGS / "draw/basin.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("basin"),
    script:
        "../workflow/scripts/draw.py"
