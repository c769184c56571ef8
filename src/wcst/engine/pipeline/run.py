"""One call of Snakemake: the verdict on its jobs, and what happens before, around and after them."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.engine.jobs.runner import edited_meanwhile
from wcst.engine.pipeline import execute, protect, recording
from wcst.engine.pipeline.cluster import Progress
from wcst.engine.pipeline.describe import Call, Describer
from wcst.engine.pipeline.failures import STOPPED, Failure, final_cause, summary
from wcst.engine.pipeline.study import portable
from wcst.engine.provenance.clean import OUTDATED
from wcst.engine.provenance.records import PLACES, STUDY, WORK, keys_of, scatter, standing
from wcst.engine.provenance.store import Store
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.judge import Causes, stale_jobs, unfinished_mark
from wcst.engine.staleness.sources import is_here, missing
from wcst.files import digest, read_json, write_json
from wcst.home import Home
from wcst.networks.cards import CardSharing

_FOLDER = "WCST_RUN"


class Run:
    """The main process freezes the studies and the keys when the run begins, so no later edit mixes into it.

    The Snakemake processes that it starts on a cluster load the rules again, and take both from there.
    """

    def __init__(self, is_main: bool) -> None:
        self.studies: list[Config] = []
        self.jobs: dict[Call, Job] = {}
        self.stale: Causes = {}
        self.last_words = ""
        self._notices: list[str] = []
        self._cards = CardSharing()
        self._forced: list[Call] = []
        self._outcomes: dict[str, str] = {}
        self._folder = None if is_main or _FOLDER not in os.environ else Path(os.environ[_FOLDER])
        self.frozen: dict[str, Any] = read_json(self._folder / "frozen.json") if self._folder else {}

    def judge(self, calls: Iterable[Call], wanted: Collection[Path], forced: Collection[Call]) -> None:
        """`calls` come each after its inputs."""
        describer, keys, self.jobs = self._describer(), dict[Path, str](), {}
        for call in calls:
            self.jobs[call] = job = describer.job(call, keys)
            keys |= dict.fromkeys(job.outputs.values(), job.key)
        self._forced = list(forced)
        jobs, insisting = list(self.jobs.values()), {self.jobs[call]: ["forced"] for call in forced}
        self.stale = stale_jobs(jobs, wanted, insisting, describer.fingerprints)
        self.last_words = "" if self.stale else self._reports()

    def require_sources(self, jobs: Iterable[Job]) -> None:
        """Records stand in for an absent source only until a job has to read it."""
        for source in (source for job in jobs for source in job.locations.values()):
            if not source.url and not is_here(source):
                raise missing(source)

    def begin(self, scheduled: Iterable[Job], on_cluster: bool) -> None:
        self._folder = self._folder or self.studies[0].folder / WORK / f"run-{uuid.uuid4().hex[:8]}"
        self.frozen = {
            "studies": [study.model_dump(mode="json") for study in self.studies],
            "keys": {str(path): job.key for job in self.jobs.values() for path in job.outputs.values()},
            "code": {_output(call): digest(job.code) for call, job in self.jobs.items()},
            "modules": {name: value for job in self.jobs.values() for name, value in job.code.items()},
            "forced": list(map(_output, self._forced)),
            "on_cluster": on_cluster,
        }
        write_json(self._folder / "frozen.json", self.frozen)
        os.environ[_FOLDER] = str(self._folder)
        for study in self.studies:
            scatter(study.folder)
            Store(Path(study.compute.store)).create()
            path = study.folder / WORK / PLACES
            places = {
                source.key: source.path for job in self.jobs.values() for source in job.locations.values()
            }
            write_json(
                path,
                (read_json(path) if path.exists() else {}) | places | {"compute.store": study.compute.store},
            )
        for job in self.jobs.values():
            for result, record in protect.linked_results(job):
                self.store(job).separate(result, record)
        for job in scheduled:
            for path, copy in protect.safeguard(job, self.store(job)):
                self._notices.append(f"note: {path} was not as wcst had made it, so it is saved as {copy}")

    def perform(
        self, call: Call, work: execute.Work, places: Mapping[str, Path], patience: float, **how: Any
    ) -> None:
        """`places` are where the outputs are written. `how` has the job's `threads` and `log`."""
        made = [path for paths in call.inputs.values() for path in paths if str(path) in self.frozen["keys"]]
        inputs, keys = {path: execute.input_record(path, patience) for path in made}, {}
        for path, record in inputs.items():
            planned = self.frozen["keys"][str(path)]
            keys[path] = planned if planned in keys_of(record) else standing(record)["key"]
        describer = self._describer()
        job = describer.job(call, keys)
        if digest(job.code) != self.frozen["code"][_output(call)]:
            edited = [name for name, value in job.code.items() if self.frozen["modules"].get(name) != value]
            raise edited_meanwhile(edited or job.modules)

        plan, store, compute = recording.planned(job, inputs), self.store(job), self._study(job).compute
        # A forced job computes once, however often its group is submitted.
        forced = _output(call) in self.frozen["forced"] and self._outcome(call) != ""
        may_reuse = job.handling.reusable and job.handling.recorded and not forced
        if may_reuse and execute.restore(job, plan, store, describer.fingerprints, places):
            if how["log"] and job.built_in:
                how["log"].write_text("reused from the store\n")
        else:
            how |= {"checkpoint_seconds": compute.checkpoint_seconds, "graphs": compute.graphs}
            with self._device(job) as device:
                shared = execute.compute(job, plan, describer.fingerprints, work, device=device, **how)
            for path, record in inputs.items():
                execute.check_input(path, record)  # It may have been edited while the job read it.
            if job.handling.recorded and all(place.exists() for place in places.values()):
                execute.record(job, shared, store, places)
        unfinished_mark(job).unlink(missing_ok=True)
        self.tell(call, "")

    @contextlib.contextmanager
    def _device(self, job: Job) -> Iterator[str]:
        study = self._study(job)
        wanted = study.compute.device
        if wanted == "cpu" or not job.runs_model:
            yield wanted
        elif self.frozen["on_cluster"]:
            # A job that was given a GPU must use it or fail.
            yield "cuda" if study.cluster.gpus else wanted
        else:
            with self._cards.least_busy() as card:
                yield card or wanted

    def tell(self, call: Call, outcome: str) -> None:
        """Leave word of why a job failed, or an empty one if it finished. The disk may be full."""
        self._outcomes[_output(call)] = outcome
        with contextlib.suppress(OSError):
            write_json(self._outcome_file(call), outcome)

    def progress(self, calls: Collection[Call | None]) -> Progress:
        """None stands for a job without outputs, which leaves no word."""
        outcomes = [call and self._outcome(call) for call in calls]
        states = (execute.state_file(self.jobs[call]) for call in calls if call)
        saved = [path.stat().st_mtime_ns for path in states if path.exists()]
        failed = any(outcome and STOPPED not in outcome for outcome in outcomes)
        return Progress(all(outcome == "" for outcome in outcomes), failed, (outcomes.count(""), saved))

    def submitting(self, calls: Iterable[Call | None]) -> None:
        """Forget how their last try failed."""
        for call in calls:
            if call and self._outcome(call):
                self._outcome_file(call).unlink(missing_ok=True)

    def end(
        self, scheduled: Iterable[Call], failed: Mapping[Call, tuple[str, str | None]], trouble: str
    ) -> None:
        """`failed` has what the scheduler said of each job and its log, and `trouble` is the run's own."""
        jobs = {call: self.jobs[call] for call in scheduled}
        with contextlib.suppress(OSError):
            for call, job in jobs.items():
                if unfinished_mark(job).exists() or (call in failed and self._outcome(call) == ""):
                    protect.put_back(job, self.store(job))
            protect.remove_leftovers(jobs.values())
        if failed or trouble:
            self.last_words = summary(self._explained(failed)) if failed else trouble
        else:
            self.last_words = "\n".join([*self._conclude(), self._reports()]).strip()
        self.last_words = "\n".join([*self._notices, self.last_words])
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def store(self, job: Job) -> Store:
        return Store(Path(self._study(job).compute.store))

    def _explained(self, failed: Mapping[Call, tuple[str, str | None]]) -> list[Failure]:
        told = {call: outcome for call in failed if (outcome := self._outcome(call))}
        # The other members of a failed group have no word, and no fault.
        spoken_for = {failed[call][0] for call in told}
        return [
            Failure(self.jobs[call].title, final_cause(told.get(call), said), log)
            for call, (said, log) in failed.items()
            if call in told or (said not in spoken_for and self._outcome(call) is None)
        ]

    def _conclude(self) -> Iterable[str]:
        """For each study that ran to its report."""
        planned = {path for job in self.jobs.values() for path in job.outputs.values()}
        for study in (study for study in self.studies if study.folder / "report.html" in planned):
            write_json(study.folder / WORK / STUDY, portable(study))
            if count := protect.set_aside_outdated(study.folder, planned):
                place = study.folder / OUTDATED
                yield f"Moved {count} outdated results that the study no longer has to {place}."

    def _reports(self) -> str:
        made = (path for job in self.jobs.values() for path in job.outputs.values() if job.built_in)
        return "\n".join(f"The report is {path}" for path in made if path.name == "report.html")

    def _describer(self) -> Describer:
        return Describer(Home.installed(), [study.folder for study in self.studies])

    def _study(self, job: Job) -> Config:
        return next((study for study in self.studies if study.folder == job.root), self.studies[0])

    def _outcome(self, call: Call) -> str | None:
        with contextlib.suppress(OSError):
            return read_json(self._outcome_file(call))
        return self._outcomes.get(_output(call))

    def _outcome_file(self, call: Call) -> Path:
        assert self._folder
        return self._folder / f"{digest(_output(call))[:16]}.json"


def _output(call: Call) -> str:
    return str(next(iter(call.outputs.values())))
