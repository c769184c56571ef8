# A model biased to each cue, around which surface, curvature, basin and path measure.
SOLUTION = RESULTS / "solutions" / SUBJECT / "{cue}/repeat{repeat}"
SOLUTIONS_SPLIT = SPLIT | {
    "split": RESULTS / "solutions/{dataset}/{cue_set}/split.csv",
    "classes": RESULTS / "solutions/{dataset}/{cue_set}/split.json",
}
solved_on = lambda s: s.sizes.diagonal + study.solutions_full_size
with_solutions_split = lambda **work: with_model(**work, held=lambda s: solved_on(s) + s.sizes.test)


use rule split as split_for_solutions with:
    output:
        split=SOLUTIONS_SPLIT["split"],
        classes=SOLUTIONS_SPLIT["classes"],
        table=MEASURED / "split_for_solutions/{dataset}/{cue_set}.csv",
    log:
        LOGS / "split_for_solutions/{dataset}/{cue_set}.log",
    params:
        # The same `diagonal` and `test`, with a `full` large enough to generalise from.
        split=Setting(
            SPLITTING["split"] | {"full_size": study.solutions_full_size},
            inner_keys={"full_size": "solution.full_size"},
        ),


rule train_solution:
    input:
        **SOLUTIONS_SPLIT,
    output:
        weights=SOLUTION / "weights.safetensors",
        table=SOLUTION / "accuracy.csv",
        description=SOLUTION / "description.csv",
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
        **with_solutions_split(
            trained=lambda s: study.solution.epochs * solved_on(s),
            scored=lambda s: 2 * solved_on(s) + s.sizes.test,
            batch=study.solution.batch_size,
        ),
    params:
        **TRAINING,
        solution=section("solution", "epochs", "batch_size", "learning_rate", "error"),
        cue=lambda wildcards: CUES[wildcards.cue],
    script:
        "../workflow/scripts/train_solution.py"


if study.runs(*PROBES):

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

    rule summarize_parameter_space:
        input:
            **{
                name: TABLES / f"{name}_summary.csv"
                for name in ("solutions", "surface", "curvature", "basin")
                if is_planned(name)
            },
        output:
            **formats("parameter_space"),
        log:
            LOGS / "summarize/parameter_space.log",
        priority: 1
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **summary("parameter_space"),
        script:
            "../workflow/scripts/summarize.py"
