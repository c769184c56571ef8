# The mean curvature around each solution (Figure C.1), and its limit from the Hessian's trace.
CURVATURE_SHARDS = min(study.curvature.shards, study.curvature.radii)
PASSES_IN_A_HESSIAN_PRODUCT = 12
STATISTICS_BATCH = 256
a_sample = lambda s: min(filter(None, [study.curvature.sample, study.curvature.pictures, solved_on(s)]))


rule measure_curvature:
    input:
        **SOLUTIONS_SPLIT,
        solution=rules.train_solution.output.weights,
    output:
        table=MEASURED / "measure_curvature" / SUBJECT / "{cue}/repeat{repeat}-{shard}.csv",
    log:
        LOGS / "measure_curvature" / SUBJECT / "{cue}/repeat{repeat}-{shard}.log",
    group:
        "measure_curvature"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_solutions_split(
            scored=lambda s: (2 * study.curvature.radii / CURVATURE_SHARDS + 1)
            * study.curvature.pairs
            * a_sample(s)
        ),
    params:
        **MODEL,
        curvature=section("curvature", "smallest", "largest", "radii", "pairs", "pictures", "sample"),
        probes=section("probes", "statistics"),
        shard=shard(CURVATURE_SHARDS, "curvature.shards"),
    script:
        "../workflow/scripts/measure_curvature.py"


rule measure_hessian:
    input:
        **SOLUTIONS_SPLIT,
        solution=rules.train_solution.output.weights,
    output:
        table=MEASURED / "measure_hessian" / SUBJECT / "{cue}/repeat{repeat}-{shard}.csv",
    log:
        LOGS / "measure_hessian" / SUBJECT / "{cue}/repeat{repeat}-{shard}.log",
    group:
        "measure_hessian"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_solutions_split(
            scored=lambda s: PASSES_IN_A_HESSIAN_PRODUCT * study.curvature.hessian_probes * a_sample(s),
            batch=2 * STATISTICS_BATCH,  # A second derivative takes twice a step's memory.
        ),
    params:
        **MODEL,
        curvature=section("curvature", "hessian_probes", "pictures", "sample"),
        probes=section("probes", "statistics"),
        shard=shard(1, "curvature.shards"),
    script:
        "../workflow/scripts/measure_hessian.py"


rule collect_curvature:
    input:
        parts=paths(rules.measure_curvature.output.table, each_solution(CURVATURE_SHARDS)),
    output:
        table=TABLES / "curvature.csv",
    log:
        LOGS / "collect/curvature.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_solution(CURVATURE_SHARDS)),
    script:
        "../workflow/scripts/collect.py"


rule collect_hessian:
    input:
        parts=paths(rules.measure_hessian.output.table, each_solution()),
    output:
        table=TABLES / "hessian.csv",
    log:
        LOGS / "collect/hessian.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_solution()),
    script:
        "../workflow/scripts/collect.py"


rule summarize_curvature:
    input:
        table=rules.collect_curvature.output.table,
        hessian=rules.collect_hessian.output.table,
    output:
        **formats("curvature_summary"),
    log:
        LOGS / "summarize/curvature.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("curvature"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_curvature:
    input:
        table=rules.collect_curvature.output.table,
        hessian=rules.collect_hessian.output.table,
        summary=rules.summarize_curvature.output.table,
    output:
        **pictures("curvature"),
    log:
        LOGS / "draw/curvature.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("curvature"),
    script:
        "../workflow/scripts/draw.py"
