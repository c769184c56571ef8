"""The params and resources of the rules that audit a trained model."""

from functools import cache
from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.data.folders import files_under
from wcst.engine.provenance.records import read_record
from wcst.engine.rules.resources import Resources, for_workload
from wcst.engine.rules.wildcards import Wildcards
from wcst.engine.staleness.params import Handling, Setting, Source
from wcst.experiments.workload import Workload

_FETCHED = {"model": "audit/model.safetensors", "embedding": "audit/embedder.safetensors"}


def audit_key(study: Config, key: str) -> Setting:
    return Setting(getattr(study.audit, key), f"audit.{key}")


def audited_pictures(study: Config) -> Source:
    """With a table, just the pictures that it lists count."""
    audit = study.audit
    layout = {"cues": {}, **audit.columns.model_dump(include={"image_column", "sheet", "encoding"})}
    return Source("audit.images", str(audit.images), listed_in=(audit.table, layout) if audit.table else None)


def network(study: Config, key: str) -> Setting:
    """The settings and code of `model` or `embedding`. Its files count by their contents, not their paths."""
    model = getattr(study.audit, key)
    name = "" if Path(model.name).expanduser().is_dir() else model.name
    code = [given.partition(":")[0] for given in (name, model.transform) if given and ":" in given]
    files = [Source(f"audit.{key}.files.{place}", path) for place, path in enumerate(model.files)]
    value = model.model_dump(exclude={"weights", "files"}) | {"name": name}
    return Setting(value, f"audit.{key}", code=tuple(dict.fromkeys(code)), files=tuple(files))


def fetching_params(study: Config, key: str) -> dict[str, Any]:
    """For the rule that fetches `model` or `embedding`."""
    model = getattr(study.audit, key)
    is_folder = Path(model.name).expanduser().is_dir()
    return {
        "hub": Setting(_commit_in_use(study, key), counts=False),
        # Neither the hub's state nor all that a function loads is known beforehand.
        "handling": Handling(reusable=False),
        "weights": Source(f"audit.{key}.weights", model.weights) if model.weights else None,
        "folder": Source(f"audit.{key}.name", model.name) if is_folder else None,
        "model": network(study, key),
    }


def edits_to_try(study: Config) -> Setting:
    """The code of the user's own edits counts too."""
    code = [name.partition(":")[0] for name in study.audit.edits if ":" in name]
    return Setting(study.audit.edits, "audit.edits", code=tuple(dict.fromkeys(code)))


def streaming(study: Config, trained: int = 0, scored: int | None = None) -> Resources:
    """For a job that holds one batch of pictures. By default it runs a model on each picture once."""

    def workload(wildcards: Wildcards) -> Workload:
        pictures = scored or _picture_count(str(study.audit.images))
        return Workload(trained=trained, scored=pictures, batch_size=study.audit.remedies.batch_size, held=1)

    return for_workload(study, workload)


def _commit_in_use(study: Config, key: str) -> dict[str, str] | None:
    """A study keeps the commit that it first took from the hub, until it names another model or revision."""
    model, record = getattr(study.audit, key), read_record(study.folder / _FETCHED[key])
    if not record or record["settings"]["model"]["name"] != model.name:
        return None
    had_weights = "weights" in record["sources"]
    return record.get("hub") if had_weights == bool(model.weights) else None


@cache
def _picture_count(folder: str) -> int:
    return max(len(files_under(Path(folder).expanduser())), 1)
