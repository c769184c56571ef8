# Which of several equally good cues will a network learn, and why? See README.md.
from pathlib import Path


configfile: Path(workflow.basedir, "config.yaml")


include: "rules/common.smk"
include: "rules/download.smk"
include: "rules/jobs.smk"


rule all:
    default_target: True
    input:
        study.targets(),
