# A model biased to each cue, around which surface, curvature, basin and path measure.
SOLUTION = RESULTS / "solutions" / SUBJECT / "{cue}/repeat{repeat}"


rule train_solution:
    input:
        **SPLIT,
    output:
        weights=SOLUTION / "weights.safetensors",
        table=SOLUTION / "accuracy.csv",
    log:
        LOGS / "train_solution" / SUBJECT / "{cue}/repeat{repeat}.log",
    wildcard_constraints:
        architecture=one_of(ARCHITECTURES),
        cue=one_of(CUES),
    priority: 1
    group:
        "train_solution"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            trained=lambda s: study.solution.epochs * (s.sizes.diagonal + s.sizes.full),
            scored=lambda s: 2 * (s.sizes.diagonal + s.sizes.full) + s.sizes.test,
            batch=study.solution.batch_size,
        ),
    params:
        **TRAINING,
        solution=section("solution"),
        cue=lambda wildcards: CUES[wildcards.cue],
    script:
        "../workflow/scripts/train_solution.py"


if study.runs("surface", "curvature", "basin", "path"):

    rule collect_solutions:
        input:
            parts=paths(rules.train_solution.output.table, each_solution()),
        output:
            table=TABLES / "solutions.csv",
        log:
            LOGS / "collect/solutions.log",
        priority: 1
        localrule: True
        conda:
            ENVIRONMENT
        params:
            labels=labels(each_solution()),
        script:
            "../workflow/scripts/collect.py"

    rule summarize_solutions:
        input:
            table=rules.collect_solutions.output.table,
        output:
            **formats("solutions_summary"),
        log:
            LOGS / "summarize/solutions.log",
        priority: 1
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **summary("solutions"),
        script:
            "../workflow/scripts/summarize.py"
