# Which of several equally good cues will a network learn, and why? See README.md.
# docs/architecture.md follows a job from its rule to its record, and tells how to add an experiment.


# It defines `study`: config.yaml with whatever overrides it, checked.
include: "rules/common.smk"


from wcst.experiments.registry import EXPERIMENTS

if study.audit.model:

    include: "rules/audit.smk"

else:

    include: "rules/data.smk"
    include: "rules/splits.smk"
    include: "rules/published.smk"
    include: "rules/preference.smk"
    include: "rules/sweep.smk"
    include: "rules/solutions.smk"

    # These build on the rules above. Each has a folder in src/wcst/experiments, and a file of that name.
    for experiment in EXPERIMENTS:
        if experiment != "preference":

            include: f"rules/{experiment}.smk"
    include: "rules/samples.smk"
    include: "rules/report.smk"


REPORT = rules.write_audit if study.audit.model else rules.write_report


rule all:
    default_target: True
    input:
        REPORT.output,
        REPORT.input,
