# Which of several equally good cues will a network learn, and why? See README.md.
# `study` is config.yaml with whatever overrides it, checked in rules/common.smk.


include: "rules/common.smk"
include: "rules/resources.smk"


if study.audit.model:

    include: "rules/audit.smk"

else:

    include: "rules/data.smk"
    include: "rules/splits.smk"
    include: "rules/preference.smk"
    include: "rules/sweep.smk"
    include: "rules/solutions.smk"
    include: "rules/surface.smk"
    include: "rules/curvature.smk"
    include: "rules/basin.smk"
    include: "rules/path.smk"
    include: "rules/complexity.smk"
    include: "rules/balance.smk"
    include: "rules/counterexamples.smk"
    include: "rules/decodability.smk"
    include: "rules/pairing.smk"
    include: "rules/leak.smk"
    include: "rules/report.smk"


REPORT = rules.write_audit if study.audit.model else rules.write_report


rule all:
    default_target: True
    input:
        REPORT.output,
        REPORT.input,
