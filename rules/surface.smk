# The loss around each solution, along two random directions (Figure 4), and its flat radius.
SURFACE_SHARDS = min(study.surface.shards, study.surface.points)
SURFACES = [row for row in each_solution(SURFACE_SHARDS) if row["repeat"] == 0]
POINTS_IN_A_SEARCH = 7


rule measure_surface:
    input:
        **SPLIT,
        solution=rules.train_solution.output.weights,
    output:
        table=MEASURED / "measure_surface" / SUBJECT / "{cue}/repeat{repeat}-{shard}.csv",
    log:
        LOGS / "measure_surface" / SUBJECT / "{cue}/repeat{repeat}-{shard}.log",
    group:
        "measure_surface"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            scored=lambda s: study.surface.points**2
            * (study.surface.pictures or s.sizes.diagonal)
            / SURFACE_SHARDS
        ),
    params:
        **MODEL,
        surface=section("surface", "points", "span", "pictures"),
        precision=study.precision,
        probes=section("probes", "statistics"),
        shard=shard(SURFACE_SHARDS, "surface.shards"),
    script:
        "../workflow/scripts/measure_surface.py"


rule measure_flatness:
    input:
        **SPLIT,
        solution=rules.train_solution.output.weights,
    output:
        table=MEASURED / "measure_flatness" / SUBJECT / "{cue}/repeat{repeat}.csv",
    log:
        LOGS / "measure_flatness" / SUBJECT / "{cue}/repeat{repeat}.log",
    group:
        "measure_flatness"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            scored=lambda s: POINTS_IN_A_SEARCH
            * study.surface.directions
            * (study.surface.pictures or s.sizes.diagonal)
        ),
    params:
        **MODEL,
        surface=section("surface", "flat_within", "directions", "pictures"),
        probes=section("probes", "statistics"),
    script:
        "../workflow/scripts/measure_flatness.py"


rule collect_surface:
    input:
        parts=paths(rules.measure_surface.output.table, SURFACES),
    output:
        table=TABLES / "surface.csv",
    log:
        LOGS / "collect/surface.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(SURFACES),
    script:
        "../workflow/scripts/collect.py"


rule collect_flatness:
    input:
        parts=paths(rules.measure_flatness.output.table, each_solution()),
    output:
        table=TABLES / "flatness.csv",
    log:
        LOGS / "collect/flatness.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_solution()),
    script:
        "../workflow/scripts/collect.py"


rule summarize_surface:
    input:
        table=rules.collect_surface.output.table,
        flatness=rules.collect_flatness.output.table,
    output:
        **formats("surface_summary"),
    log:
        LOGS / "summarize/surface.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("surface"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_surface:
    input:
        table=rules.collect_surface.output.table,
        summary=rules.summarize_surface.output.table,
    output:
        **pictures("surface"),
    log:
        LOGS / "draw/surface.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("surface"),
    script:
        "../workflow/scripts/draw.py"
