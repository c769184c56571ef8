# Training on the diagonal again, from ever further off each solution (Figure 6).
from types import SimpleNamespace

BASIN_SHARDS = min(study.basin.shards, study.basin.radii)
# A run that stops on entry usually takes under this many steps, and looks at all its pictures so often.
STEPS_TO_ENTRY, GLANCE, LOOKS = 125, 128, 3
read_at_end = lambda repeat: (study.basin.also_at_end and repeat == "0") or not study.basin.on_entry
a_basin = lambda wildcards: SimpleNamespace(
    sizes=subject(wildcards).sizes,
    entries=study.basin.radii / BASIN_SHARDS * study.basin.on_entry,
    ends=study.basin.radii / BASIN_SHARDS * read_at_end(wildcards.repeat),
)
to_the_end = lambda b: study.basin.epochs * b.sizes.diagonal
to_entry = lambda b: min(STEPS_TO_ENTRY * study.basin.batch_size, to_the_end(b))
checks = lambda b: 2 * (GLANCE * STEPS_TO_ENTRY / study.basin.check_every + LOOKS * b.sizes.diagonal)


rule measure_basin:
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
            of=a_basin,
            trained=lambda b: (b.entries + b.ends) * to_the_end(b),
            expected=lambda b: b.entries * to_entry(b) + b.ends * to_the_end(b),
            scored=lambda b: (b.entries + b.ends) * (2 * b.sizes.diagonal + b.sizes.test)
            + b.entries * checks(b),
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
            "also_at_end",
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
