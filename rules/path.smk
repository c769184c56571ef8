# A curve of low diagonal loss from the preferred cue's solution to the averted one's (Figure 7).
PLANE_SHARDS = min(study.path.shards, study.path.plane_points)
CONTROLS = [found.labels for found in subjects("probes")]
PLANES = [row for row in each_repeat(PLANE_SHARDS) if row["repeat"] == 0]
FOR_STATISTICS = min(filter(None, [study.path.statistics_pictures, study.path.pictures]), default=None)
at_most = lambda most, pictures: min(most or math.inf, pictures)
for_statistics = lambda s: at_most(FOR_STATISTICS, solved_on(s))
of_diagonal = lambda s: at_most(study.path.pictures, s.sizes.diagonal)
of_full = lambda s: at_most(study.path.pictures, study.solutions_full_size)


rule train_curve:
    input:
        **SPLIT,
        solution=solutions_at_ends,
        reference=references,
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
        ends=ends,
    script:
        "../workflow/scripts/train_curve.py"


rule measure_path:
    input:
        **SOLUTIONS_SPLIT,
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
        **with_solutions_split(
            scored=lambda s: study.path.points * (2 * for_statistics(s) + 2 * of_diagonal(s) + s.sizes.test)
        ),
    params:
        **MODEL,
        path=section("path", "points", "pictures"),
        for_statistics=Setting(FOR_STATISTICS, "path.statistics_pictures"),
    script:
        "../workflow/scripts/measure_path.py"


rule measure_plane:
    input:
        **SOLUTIONS_SPLIT,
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
        **with_solutions_split(
            scored=lambda s: study.path.plane_points**2
            * (for_statistics(s) + of_diagonal(s) + of_full(s))
            / PLANE_SHARDS
        ),
    params:
        **MODEL,
        path=section("path", "plane_points", "pictures"),
        precision=study.precision,
        for_statistics=Setting(FOR_STATISTICS, "path.statistics_pictures"),
        shard=shard(PLANE_SHARDS, "path.shards"),
    script:
        "../workflow/scripts/measure_plane.py"


# The control: the same between one end's solution and a twin, which learns the same cue from other weights.
use rule train_solution as train_twin with:
    input:
        **SOLUTIONS_SPLIT,
        reference=references,
    output:
        weights=RESULTS / "curves" / SUBJECT / "twin/weights.safetensors",
        table=RESULTS / "curves" / SUBJECT / "twin/accuracy.csv",
        description=RESULTS / "curves" / SUBJECT / "twin/description.csv",
    log:
        LOGS / "train_twin" / SUBJECT / "twin.log",
    group:
        "train_twin"
    params:
        cue=None,
        ends=ends,
        twin_of=Setting(study.path.control, "path.control"),


use rule train_curve as train_control_curve with:
    input:
        **SPLIT,
        solution=solutions_at_ends,
        twin=rules.train_twin.output.weights,
    output:
        curve=RESULTS / "curves" / SUBJECT / "control.safetensors",
    log:
        LOGS / "train_curve" / SUBJECT / "control.log",
    group:
        "train_control_curve"


use rule measure_path as measure_control_path with:
    input:
        **SOLUTIONS_SPLIT,
        curve=rules.train_control_curve.output.curve,
    output:
        table=MEASURED / "measure_path" / SUBJECT / "control.csv",
    log:
        LOGS / "measure_path" / SUBJECT / "control.log",
    group:
        "measure_control_path"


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
        parts=paths(rules.measure_plane.output.table, PLANES),
    output:
        table=TABLES / "path_planes.csv",
    log:
        LOGS / "collect/path_planes.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(PLANES),
    script:
        "../workflow/scripts/collect.py"


rule collect_path_control:
    input:
        parts=paths(rules.measure_control_path.output.table, CONTROLS),
    output:
        table=TABLES / "path_control.csv",
    log:
        LOGS / "collect/path_control.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(CONTROLS),
    script:
        "../workflow/scripts/collect.py"


rule summarize_path:
    input:
        table=rules.collect_path.output.table,
        control=rules.collect_path_control.output.table,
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
        control=rules.collect_path_control.output.table,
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
