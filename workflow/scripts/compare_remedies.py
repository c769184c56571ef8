"""The remedies side by side, and the edits again on the model that the chosen one made."""

from wcst.auditing.pictures.classifier import Classifier, load
from wcst.auditing.pictures.edits.tables import edits_named
from wcst.auditing.pictures.gallery import file_gallery
from wcst.auditing.pictures.mending import choose_and_check
from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.networks.loading.spec import ModelSpec


def run(task: Task, model: ModelSpec, edits: list[str], threshold: float | None = None) -> None:
    bench = Workbench(task)
    tried = [read_csv(path) for path in task.inputs.get("answers", [])]
    weights = {"none": task.input("model")}
    for answers, path in zip(tried, task.inputs.get("weights", []), strict=True):
        weights[answers["remedy"].iloc[0]] = path

    def model_of(remedy: str) -> Classifier:
        return load(model, weights[remedy], bench.device)

    rows, found = read_csv(task.input("roles")), read_csv(task.input("edits"))
    gallery = file_gallery(read_csv(task.input("pictures")), task.sources["images"])
    remedies, edits_after = choose_and_check(
        rows, tried, model_of, gallery, edits_named(edits), found, threshold
    )
    bench.write(remedies)
    bench.write(edits_after, "edits_after")


if __name__ == "__main__":
    start(run)
