# A Snakefile of its own, for `wcst doctor --profile`: one job, where a study's models would run.
import json
import os
from pathlib import Path


include: "common.smk"


from wcst.engine.estimate.resources import at_once_in_a_group
from wcst.engine.rules.files import ENVIRONMENT
from wcst.engine.rules.resources import for_the_doctor
from wcst.engine.staleness.params import Handling

TRIAL = Path(os.environ["WCST_TRIAL"])


rule try_machine:
    default_target: True
    output:
        found=TRIAL / "found.json",
    log:
        study.folder / "logs/try_machine.log",
    conda:
        ENVIRONMENT
    threads: at_once_in_a_group(study) * study.compute.threads
    resources:
        **for_the_doctor(study),
    params:
        plan=json.loads((TRIAL / "plan.json").read_text()),
        handling=Handling(recorded=False),
    script:
        "../workflow/scripts/try_machine.py"
