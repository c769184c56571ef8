# A model biased to each cue, around which surface, curvature, basin and path measure.
from wcst.engine.rules.data_params import solutions_split_sizes
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, solutions_split_files
from wcst.engine.rules.job_lists import each_solution, labels, paths
from wcst.engine.rules.model_params import training_params
from wcst.engine.rules.params import cue_name, doublings, section
from wcst.engine.rules.resources import with_model
from wcst.engine.rules.wildcards import architectures_by_slug, cues_by_slug, one_of
from wcst.experiments.registry import PROBES
from wcst.experiments.solutions.settings import Training
from wcst.experiments.solutions.workload import solution_workload
from wcst.results.rules.tables import summary_files, summary_params


use rule split as split_for_solutions with:
    output:
        split=study.folder / "solutions/{dataset}/{cue_set}/split.csv",
        classes=study.folder / "solutions/{dataset}/{cue_set}/split.json",
        table=study.folder / "measurements/split_for_solutions/{dataset}/{cue_set}.csv",
    log:
        study.folder / "logs/split_for_solutions/{dataset}/{cue_set}.log",
    params:
        split=solutions_split_sizes(study),


use rule split_for_seed as split_for_repeat with:
    output:
        split=study.folder / "solutions/{dataset}/{cue_set}/seed{seed}.csv",
        classes=study.folder / "solutions/{dataset}/{cue_set}/seed{seed}.json",
        table=study.folder / "measurements/split_for_solutions/{dataset}/{cue_set}/seed{seed}.csv",
    log:
        study.folder / "logs/split_for_solutions/{dataset}/{cue_set}/seed{seed}.log",
    params:
        split=solutions_split_sizes(study),


rule train_solution:
    input:
        **solutions_split_files(study),
    output:
        weights=study.folder / "solutions" / SUBJECT / "{cue}/repeat{repeat}/weights.safetensors",
        table=study.folder / "solutions" / SUBJECT / "{cue}/repeat{repeat}/accuracy.csv",
        description=study.folder / "solutions" / SUBJECT / "{cue}/repeat{repeat}/description.csv",
    log:
        study.folder / "logs/train_solution" / SUBJECT / "{cue}/repeat{repeat}.log",
    wildcard_constraints:
        architecture=one_of(architectures_by_slug(study)),
        cue=one_of(cues_by_slug(study)),
    priority: 1
    group:
        "train_solution"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "solution", solution_workload),
    params:
        **training_params(study),
        solution=section(study, "solution", Training),
        doublings=doublings(study),
        cue=cue_name(study),
    script:
        "../workflow/scripts/train_solution.py"


if study.runs(*PROBES):

    use rule collect as collect_solutions with:
        input:
            parts=paths(rules.train_solution.output.table, each_solution(study)),
        output:
            table=study.folder / "tables/solutions.csv",
        log:
            study.folder / "logs/collect/solutions.log",
        params:
            labels=labels(each_solution(study)),

    use rule summarize as summarize_solutions with:
        input:
            table=rules.collect_solutions.output.table,
        output:
            **summary_files(study, "solutions_summary"),
        log:
            study.folder / "logs/summarize/solutions.log",
        params:
            **summary_params("wcst.experiments.solutions.summary"),

    use rule summarize as summarize_parameter_space with:
        input:
            **{
                name: study.folder / f"tables/{name}_summary.csv"
                for name in ("surface", "curvature", "basin")
                if study.runs(name)
            },
            solutions=rules.summarize_solutions.output.table,
        output:
            **summary_files(study, "parameter_space"),
        log:
            study.folder / "logs/summarize/parameter_space.log",
        params:
            **summary_params("wcst.experiments.solutions.summary_parameter_space"),
