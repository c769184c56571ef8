"""The jobs that turn sources into data sets and splits."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wcst.config.datasets import DatasetConfig
from wcst.errors import InputError
from wcst.plan.job import Job
from wcst.plan.planner import Output, Planner
from wcst.plan.sources import hash_source
from wcst.provenance.records import recorded_source


def download_path(planner: Planner, dataset: DatasetConfig) -> Path | None:
    """Named by its checksum, so that studies which share a source share its file."""
    if dataset.source != "download" or not dataset.download:
        return None
    suffix = "".join(Path(urlsplit(dataset.download.url).path).suffixes[-2:])
    return Path(planner.config.compute.downloads, f"{dataset.kind}-{dataset.download.sha256[:16]}{suffix}")


def local_source(planner: Planner, key: str, given: str, role: str = "source") -> dict[str, str]:
    """The name and hash of a file or folder. The records stand in for one that is not on this machine."""
    path = Path(given).expanduser()
    if path.exists():
        return {"key": key, "name": path.name, "sha256": hash_source(path, role)}
    if recorded := recorded_source(planner.root, key, path.name):
        return recorded
    raise missing_source(key, given)


def missing_source(key: str, given: str) -> InputError:
    words = {
        "datasets.dsprites.source": ", `download` or `rendered`",
        "datasets.utkface.source": " or `download`",
    }
    return InputError(
        f"{key}: {given} does not exist. Give a path (from the folder that you run in){words.get(key, '')}."
    )


def prepared(planner: Planner, name: str) -> Job:
    dataset, key = planner.config.datasets[name], f"datasets.{name}"
    rule = "render_dsprites" if dataset.source == "rendered" else f"prepare_{dataset.kind}"
    if job := planner.jobs.get(f"{rule}/{name}"):
        return job
    data: dict[str, Any] = {"folding": dataset.folding} if dataset.kind == "dsprites" else {}
    sources, locations = {}, {}
    if dataset.source == "rendered":
        data["positions"] = dataset.positions
    elif dataset.download and (path := download_path(planner, dataset)):
        sources["source"] = {
            "key": f"{key}.source",
            "name": dataset.download.url,
            "sha256": dataset.download.sha256,
        }
        locations["source"] = str(path)
    else:
        sources["source"] = local_source(planner, f"{key}.source", dataset.source)
        locations["source"] = dataset.source
        if dataset.sha256 not in (None, found := sources["source"]["sha256"]):
            raise InputError(f"{key}.sha256: the checksum of {dataset.source} is {found}. Copy it again.")
    if dataset.kind == "table" and dataset.images:
        sources["images"] = local_source(planner, f"{key}.images", dataset.images, "images")
        locations["images"] = dataset.images
        data = dataset.model_dump(include={"image_column", "group", "sheet"})
        columns = {cue: rule.column for cue, rule in dataset.cues.items() if rule.column}
        data["cues"] = {cue: columns.get(cue, cue) for cue in dataset.cue_names}
    settings = {"image_size": planner.config.image_size, "data": data}
    details: dict[str, Any] = {"sources": sources, "locations": locations, "faces": dataset.faces}
    return planner.add(rule, name, settings, origins={"data": key}, labels={"dataset": name}, **details)


def dataset_inputs(planner: Planner, name: str) -> dict[str, Output]:
    return {role: (prepared(planner, name), role) for role in ("images", "cues")}


def splitting(planner: Planner, name: str, cue_set: str) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings that make a split, and the config keys behind them."""
    dataset, key = planner.config.datasets[name], f"datasets.{name}"
    settings = {
        "split": planner.config.split.model_dump(exclude={"min_per_cell"}),
        "cue_set": dataset.sets[cue_set].model_dump(),
        "cues": dataset.rules(dataset.sets[cue_set].cues),
        "test_per_cell": dataset.test_per_cell,
    }
    origins = {
        "cue_set": f"{key}.cue_sets.{cue_set}",
        "cues": f"{key}.cues",
        "test_per_cell": f"{key}.test_per_cell",
    }
    return settings, origins


def split(planner: Planner, name: str, cue_set: str) -> Job:
    dataset = planner.config.datasets[name]
    settings, origins = splitting(planner, name, cue_set)
    outside = dataset.rules([cue for cue in dataset.cue_names if cue not in settings["cues"]])
    # Only whether a cue outside the set is ordered matters, for its residue.
    settings["outside"] = {
        cue: {"ordered": bool(rule["edges"]) or rule["ordered"]} for cue, rule in outside.items()
    }
    return planner.add(
        "split",
        f"{name}/{cue_set}",
        settings,
        dataset_inputs(planner, name),
        limits=planner.config.section("split", "min_per_cell"),
        origins=origins | {"outside": origins["cues"]},
        labels={"dataset": name, "cue_set": cue_set},
    )


def split_inputs(planner: Planner, name: str, cue_set: str) -> dict[str, Output]:
    job = planner.jobs[f"split/{name}/{cue_set}"]
    return {
        "images": (prepared(planner, name), "images"),
        "split": (job, "split"),
        "classes": (job, "classes"),
    }


def plan_data(planner: Planner) -> None:
    config = planner.config
    datasets = [prepared(planner, name) for name in config.run.datasets]
    splits = [
        split(planner, name, cue_set)
        for name in config.run.datasets
        for cue_set in config.datasets[name].sets
    ]
    planner.collect("datasets", datasets, "counts")
    planner.collect("skipped", datasets, "skipped")
    planner.collect("splits", splits)
    planner.draw("schematic", {})
    for name in config.run.datasets:
        dataset = config.datasets[name]
        main = next(iter(dataset.sets.values()))
        cues = dataset.samples or main.cues[:2]
        settings = {
            "samples": cues,
            "cues": dataset.rules(cues),
            "classes": main.classes,
            "faces": dataset.faces,
        }
        origins = {key: f"datasets.{name}.{key}" for key in ("samples", "cues", "faces")}
        inputs = dataset_inputs(planner, name)
        table = planner.add(
            "sample", f"samples_{name}", settings, inputs, origins=origins, faces=dataset.faces
        )
        planner.draw(table.name, {"table": table}, "samples", scale=(), faces=dataset.faces, dataset=name)


def plan_balance(planner: Planner) -> None:
    config, audits = planner.config, []
    for name in config.run.datasets:
        dataset = config.datasets[name]
        settings = {"label": dataset.label or dataset.cue_names[0], "balance": config.section("balance")}
        details: dict[str, Any] = {
            "origins": {"label": f"datasets.{name}.label"},
            "labels": {"dataset": name, "cue_set": None},
        }
        audits.append(planner.add("audit_dataset", name, settings, dataset_inputs(planner, name), **details))
        for cue_set in dataset.sets:
            inputs, labels = split_inputs(planner, name, cue_set), {"dataset": name, "cue_set": cue_set}
            audits.append(planner.add("audit_split", f"{name}/{cue_set}", {}, inputs, labels=labels))
    table = planner.collect("balance", audits)
    tables = {"summary": planner.summarize("balance", {"table": table})}
    if config.runs("preference"):
        tables["preference"] = planner.jobs["collect/preference"]
    planner.draw("balance", tables, scale=["preference"] if config.runs("preference") else [])
    planner.draw("balance_factors", {"table": table}, scale=())
