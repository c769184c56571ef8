# The study, and the three rules from which those that make tables and figures inherit.
import runpy
import sys
from pathlib import Path

# The wcst beside these rules, even where another copy is installed.
runpy.run_path(str(Path(workflow.snakefile).parents[1] / "workflow/launch.py"))["load_package"]()

from wcst.engine.hooks.study import open_study
from wcst.engine.rules.files import ENVIRONMENT

study = open_study(workflow, config)
for warning in study.warnings:
    print(f"warning: {warning}", file=sys.stderr)


resource_scopes:
    gpu_turn="local",
    gpu_percent="local",


rule collect:
    """One long table from many jobs' small ones. Its heirs give the inputs `parts` and their `labels`."""
    log:
        study.folder / "logs/collect.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../workflow/scripts/collect.py"


rule summarize:
    """A short table as CSV, Markdown and LaTeX. Its heirs take `summary_files` and `summary_params`."""
    log:
        study.folder / "logs/summarize.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../workflow/scripts/summarize.py"


rule draw:
    """A figure as PNG and PDF. Its heirs take `figure_files` and `figure_params`."""
    log:
        study.folder / "logs/draw.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../workflow/scripts/draw.py"
