# A Snakefile of its own, for `wcst doctor --profile`: one job, where a study's models would run.
import json
import os


include: "common.smk"
include: "resources.smk"


from wcst.engine.estimate.resources import at_once_in_a_group

TRIAL = Path(os.environ["WCST_TRIAL"])
AT_ONCE = at_once_in_a_group(study)


rule try_machine:
    output:
        found=TRIAL / "found.json",
    log:
        LOGS / "try_machine.log",
    conda:
        ENVIRONMENT
    threads: AT_ONCE * study.compute.threads
    resources:
        **given(
            where_models_run()
            | {"runtime": minutes(study), "mem_mb": AT_ONCE * megabytes(study, 1, pictures=1, batch=32)}
        ),
    params:
        plan=json.loads((TRIAL / "plan.json").read_text()),
        handling=Handling(recorded=False),
    script:
        "../workflow/scripts/try_machine.py"
