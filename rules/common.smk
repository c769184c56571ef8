import runpy

# The wcst beside this Snakefile, even where another copy is installed.
runpy.run_path(str(Path(workflow.basedir, "workflow/run_job.py")))["load_package"]()

from wcst.pipeline.wiring import Wiring
from wcst.plan.rules import RULES

study = Wiring(workflow, config)
ENVIRONMENT = str(Path(workflow.basedir, "envs/wcst.yaml"))


onstart:
    study.start()


onsuccess:
    study.succeed()


onerror:
    study.fail()
