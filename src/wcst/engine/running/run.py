"""One call of Snakemake: the verdict on its jobs, and what happens before, around and after them."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wcst.config.schema import Config
from wcst.engine.jobs.runner import edited_meanwhile
from wcst.engine.provenance import records
from wcst.engine.provenance.paths import portable
from wcst.engine.provenance.records import WORK, Record
from wcst.engine.provenance.store import Store
from wcst.engine.running import execute, protect, recording
from wcst.engine.running.failures import Failure, final_cause, summary
from wcst.engine.running.handover import FINISHED, Frozen, Handover
from wcst.engine.staleness.fingerprint import Fingerprints, Loaded, read_in
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.judge import FORCED, Causes, stale_jobs
from wcst.engine.staleness.sources import is_here, missing
from wcst.engine.staleness.unlisted import GONE, places
from wcst.files import digest, write_json
from wcst.networks.cards import CardSharing

_IS_READ = "is read"


class Failed(NamedTuple):
    """A job that Snakemake has given up on, or the members of such a group."""

    jobs: list[Job]
    scheduler_said: str


class Run:
    """Snakemake's main process calls `judge`, `begin` and `end`. `perform` is called wherever a job runs."""

    def __init__(self, is_main_process: bool) -> None:
        self.studies: list[Config] = []
        """A user's Snakefile may hold several. The first says how to use the machine or cluster."""
        self.jobs: list[Job] = []
        """Each after the makers of its inputs."""
        self.stale: Causes = {}
        self.last_words = ""
        """What to print after all of Snakemake's own output."""
        self._handover = None if is_main_process else Handover.inherited()
        self._notes: list[str] = []
        self._cards = CardSharing()

    @property
    def has_begun(self) -> bool:
        return self._handover is not None

    @property
    def handover(self) -> Handover:
        assert self._handover, "the run has not begun"
        return self._handover

    def store(self, job: Job) -> Store:
        return Store(Path(self._study(job).compute.store))

    # Before the jobs

    def judge(self, jobs: list[Job], wanted: set[Path], forced: set[Job], fingerprints: Fingerprints) -> None:
        self.jobs = jobs
        self.stale = stale_jobs(jobs, wanted, forced, fingerprints)
        self.last_words = "" if self.stale else "\n".join(self._where_the_reports_are())

    def require_sources(self) -> None:
        """Records stand in for an absent source only until a job has to read it. No job may replace one."""
        for job in self.stale:
            for source in job.locations.values():
                if not source.url and not is_here(source):
                    raise missing(source)
        replaced = protect.replacers(self.stale)
        for path in protect.read_sources(self.jobs):
            if str(path) in replaced:
                raise protect.would_be_lost(path)

    def begin(self, scheduled: Iterable[Job], on_cluster: bool, side_files: Collection[Path]) -> None:
        """Freeze the plan, and save what the `scheduled` jobs will replace. A checkpoint calls this again.

        `side_files` are the logs and benchmarks of all jobs.
        """
        frozen = self._frozen(on_cluster)
        if self._handover:
            self._handover.freeze(frozen)
        else:
            self._handover = Handover.create(self.studies[0].folder, frozen)
        for study in self.studies:
            records.unpack_gathered(study.folder)
            Store(Path(study.compute.store)).create()
            self._leave_notes_for_commands(study, side_files)
        for job in self.jobs:
            protect.undo_hard_links(job, self.store(job))
        for job in scheduled:
            # Not only at the end: this run may finish the job, and then be killed.
            protect.remove_leftovers(job)
            for path, copy in protect.safeguard(job, self.store(job)).items():
                self._notes.append(f"note: {path} was not as wcst had made it, so it is saved as {copy}")

    def _frozen(self, on_cluster: bool) -> Frozen:
        return Frozen(
            studies=[study.model_dump(mode="json") for study in self.studies],
            key_by_output={str(path): job.key for job in self.jobs for path in job.outputs.values()},
            code_by_job={str(job.first_output): digest(job.code) for job in self.jobs},
            fingerprint_by_module={name: value for job in self.jobs for name, value in job.code.items()},
            forced_jobs=[str(job.first_output) for job, causes in self.stale.items() if causes == [FORCED]],
            replacer_by_file=protect.replacers(self.stale),
            on_cluster=on_cluster,
        )

    def _leave_notes_for_commands(self, study: Config, side_files: Collection[Path]) -> None:
        """`status`, `reproduce`, `verify` and others may later be given nothing but the study's folder."""
        root = study.folder
        write_json(root / WORK / records.LAST_STUDY, study.model_dump(mode="json"))
        places = {source.key: source.path for job in self.jobs for source in job.locations.values()}
        places["compute.store"] = study.compute.store
        write_json(root / WORK / records.PLACES, records.last_places(root) | places)
        inside = (path.relative_to(root) for path in side_files if path.is_relative_to(root))
        if among_results := {path.as_posix() for path in inside if path.parts[0] != "logs"}:
            write_json(root / WORK / records.SIDE_FILES, sorted({*records.side_files(root), *among_results}))

    # One job

    def input_records(self, inputs: Iterable[Path], patience: float) -> dict[Path, Record]:
        """The record of each of these files that a rule makes, once the file is found to be intact."""
        made = (path for path in inputs if str(path) in self.handover.frozen.key_by_output)
        return {path: execute.input_record(path, patience) for path in made}

    def input_keys(self, inputs: Mapping[Path, Record]) -> dict[Path, str]:
        """The key of each input: the planned one if its record bears that out, and else its record's."""
        keys = {}
        for path, record in inputs.items():
            planned = self.handover.frozen.key_by_output[str(path)]
            is_as_planned = planned in records.valid_keys(record)
            keys[path] = planned if is_as_planned else records.effective_recipe(record)["key"]
        return keys

    def perform(
        self,
        job: Job,
        inputs: Mapping[Path, Record],
        fingerprints: Fingerprints,
        command: execute.Command,
        written_at: Mapping[str, Path],
        threads: int,
    ) -> None:
        """Take a job's results from the store or compute them, and write their records."""
        self._require_planned_code(job)
        self._require_that_nothing_read_its_files(job)
        plan = recording.planned(job, inputs)
        store = self.store(job)
        if self._may_reuse(job) and execute.restore(job, plan, store, fingerprints, written_at):
            if job.log and job.built_in:
                job.log.write_text("reused from the store\n")
        else:
            compute = self._study(job).compute
            with self._device(job) as device:
                task = execute.task_of(job, plan, fingerprints, device, threads)
                task = replace(task, checkpoint_seconds=compute.checkpoint_seconds, graphs=compute.graphs)
                shared = execute.compute(job, plan, task, command, fingerprints)
            self._require_that_its_files_stay(shared["loaded"])
            for path, record in inputs.items():
                execute.check_input(path, record)  # It may have been edited while the job read it.
            if job.handling.recorded and all(path.exists() for path in written_at.values()):
                execute.record(job, shared, store, written_at)
        job.unfinished_mark.unlink(missing_ok=True)
        self.handover.tell(job.first_output, FINISHED)

    def _require_planned_code(self, job: Job) -> None:
        frozen = self.handover.frozen
        if digest(job.code) != frozen.code_by_job[str(job.first_output)]:
            edited = [
                name for name, value in job.code.items() if frozen.fingerprint_by_module.get(name) != value
            ]
            raise edited_meanwhile(edited or job.modules)

    def _require_that_its_files_stay(self, loaded: Loaded) -> None:
        """The user's code may have read a file that a later job of this run would replace."""
        for entry in read_in(loaded).values():
            if entry["kind"] == "file" and entry["fingerprint"] != GONE:
                path = places(entry)[0].resolve()
                replacer = self.handover.frozen.replacer_by_file.get(str(path))
                if replacer and self.handover.outcome(Path(replacer)) != FINISHED:
                    self.handover.tell(path, _IS_READ)
                    raise protect.would_be_lost(path)

    def _require_that_nothing_read_its_files(self, job: Job) -> None:
        """Snakemake has deleted them by now. `end` puts them back."""
        for path in map(Path.resolve, job.outputs.values()):
            if self.handover.outcome(path) == _IS_READ:
                raise protect.would_be_lost(path)

    def _may_reuse(self, job: Job) -> bool:
        is_forced = str(job.first_output) in self.handover.frozen.forced_jobs
        # A forced job computes once, however often its group is submitted.
        must_compute = is_forced and self.handover.outcome(job.first_output) != FINISHED
        return job.handling.reusable and job.handling.recorded and not must_compute

    @contextlib.contextmanager
    def _device(self, job: Job) -> Iterator[str]:
        study = self._study(job)
        wanted = study.compute.device
        is_given_a_gpu = self.handover.frozen.on_cluster and job.asks_for_gpu and study.cluster.gpus > 0
        if wanted == "cpu":
            yield wanted
        elif is_given_a_gpu:
            yield "cuda"  # It must use that or fail, and not go on slowly on the CPU.
        elif self.handover.frozen.on_cluster or not job.runs_model:
            yield wanted
        else:
            with self._cards.least_busy() as card:
                yield card or wanted

    # After the jobs

    def end(self, scheduled: Sequence[Job], failed: Sequence[Failed], trouble: str) -> None:
        """Put back what unfinished jobs had deleted, and choose the last words.

        `trouble` is empty if the run reached its end, and else says what stopped it.
        """
        if not self._handover:
            self.last_words = trouble
            return
        # When one member of a group fails, Snakemake deletes the outputs of those that finished.
        in_failed_groups = {job for each in failed for job in each.jobs if self._outcome(job) == FINISHED}
        with contextlib.suppress(OSError):
            for job in scheduled:
                if job.unfinished_mark.exists() or job in in_failed_groups:
                    protect.put_back(job, self.store(job))
                protect.remove_leftovers(job)
        if failed:
            lines = [summary(failure for each in failed for failure in self._failures(each))]
        elif trouble:
            lines = [trouble]
        else:
            lines = [*self._conclude_studies(), *self._where_the_reports_are()]
        self.last_words = "\n".join([*self._notes, *lines])
        self._handover.remove()

    def _failures(self, failed: Failed) -> list[Failure]:
        """If a member of a group has said why it failed, the others that did not finish have no fault."""
        unfinished = [job for job in failed.jobs if self._outcome(job) != FINISHED]
        at_fault = [job for job in unfinished if self._outcome(job)] or unfinished
        return [Failure(job, final_cause(self._outcome(job), failed.scheduler_said)) for job in at_fault]

    def _conclude_studies(self) -> Iterator[str]:
        """For each study that ran to its report, note its settings and set its outdated results aside."""
        planned = {path for job in self.jobs for path in job.outputs.values()}
        read = protect.read_sources(self.jobs)
        for study in self.studies:
            if study.folder / "report.html" not in planned:
                continue
            write_json(study.folder / WORK / records.STUDY, portable(study))
            if count := protect.set_aside_outdated(study.folder, planned, read):
                place = study.folder / records.OUTDATED
                yield f"Moved {count} outdated results that the study no longer has to {place}."

    def _where_the_reports_are(self) -> list[str]:
        outputs = (path for job in self.jobs if job.built_in for path in job.outputs.values())
        return [f"The report is {path}" for path in outputs if path.name == "report.html"]

    def _outcome(self, job: Job) -> str | None:
        return self.handover.outcome(job.first_output)

    def _study(self, job: Job) -> Config:
        return next((study for study in self.studies if study.folder == job.root), self.studies[0])
