# One rule for each entry of wcst/plan/rules.py. They share this body, so that none can go without
# its staleness check, its log or its records. The work is in workflow/scripts/<rule>.py.
for kind in RULES:

    rule:
        name:
            kind
        input:
            study.inputs(kind),
        output:
            study.outputs(kind),
        log:
            study.log(kind),
        wildcard_constraints:
            job=study.names(kind),
        priority: study.priority(kind)
        localrule: RULES[kind].local
        conda:
            ENVIRONMENT
        threads: study.threads(kind)
        resources:
            **study.resources(kind),
        params:
            kind=kind,
            caption=study.caption(kind),
        shell:
            study.command
