"""The params and resources of the rules that audit a trained model."""

from dataclasses import asdict, fields
from functools import cache, partial
from pathlib import Path
from typing import Any

from wcst.auditing.settings import MOST_PASSES, Network, Settings
from wcst.config.schema import Config
from wcst.data.folders import files_under
from wcst.engine.provenance.records import read_record
from wcst.engine.rules.resources import Resources, for_workload
from wcst.engine.rules.wildcards import Wildcards
from wcst.engine.staleness.params import Handling, Setting, Source
from wcst.experiments.workload import Workload

_KEY_BY_FILE = {"model": "model", "embedder": "embedding", "parts": "parts_network"}


def fetching_params(study: Config) -> dict[str, Any]:
    """For the rule that fetches a `network`. The model is tried on the images, and the others are not."""

    @cache
    def params(network: str) -> dict[str, Any]:
        key = _KEY_BY_FILE[network]
        model: Network = getattr(study.audit, key)
        is_folder = Path(model.name).expanduser().is_dir()
        return {
            "hub": Setting(_commit_in_use(study, network, model), counts=False),
            "weights": Source(f"{_config_key(key)}.weights", model.weights) if model.weights else None,
            "folder": Source(f"{_config_key(key)}.name", model.name) if is_folder else None,
            "model": _network(study, key),
            **(_images(study) if key == "model" else {}),
        }

    def param(name: str, wildcards: Wildcards) -> Any:
        return params(wildcards.network).get(name)

    named = {name: partial(param, name) for name in ("hub", "weights", "folder", "model", *_images(study))}
    # Neither the hub's state nor all that a function loads is known beforehand.
    return named | {"handling": Handling(reusable=False)}


def audit_params(study: Config) -> dict[str, Any]:
    audit = study.audit
    settings = {field.name: asdict(audit)[field.name] for field in fields(Settings)}
    return {
        "seed": audit.remedies.seed,
        "settings": Setting(settings, "audit", code=_modules(*audit.edits or ())),
        "precision": study.precision,
        "model": _network(study, "model"),
        "embedding": _network(study, "embedding") if audit.embedding else None,
        "parts_network": _network(study, "parts_network") if audit.parts_network else None,
        "masks": Source("audit.subject", audit.subject) if isinstance(audit.subject, str) else None,
        "box": Setting(audit.subject, "audit.subject") if isinstance(audit.subject, list) else None,
        **_images(study),
    }


def audit_resources(study: Config) -> Resources:
    """It holds one batch of pictures at a time."""

    def workload(wildcards: Wildcards) -> Workload:
        audit = study.audit
        pictures = len(files_under(Path(str(audit.images)).expanduser()))
        trained = len(audit.tried) * max(audit.remedies.pictures, audit.remedies.edited_pictures)
        scored = (2 + len(audit.tried)) * pictures + 4 * MOST_PASSES
        return Workload(trained=trained, scored=scored, batch_size=audit.remedies.batch_size, held=1)

    return for_workload(study, workload)


def _images(study: Config) -> dict[str, Any]:
    """With a table, just the pictures that it lists count."""
    audit, columns = study.audit, asdict(study.audit.columns)
    layout = {"cues": {}, **{key: columns[key] for key in ("image_column", "sheet", "encoding")}}
    return {
        "images": Source(
            "audit.images", str(audit.images), listed_in=(audit.table, layout) if audit.table else None
        ),
        "table": audit.table and Source("audit.table", audit.table),
        "columns": Setting(columns, "audit.columns"),
        "classes": Setting(audit.classes, "audit.classes"),
    }


def _network(study: Config, key: str) -> Setting:
    """The settings and code of a network. Its files count by their contents, not their paths."""
    model = getattr(study.audit, key)
    name = "" if Path(model.name).expanduser().is_dir() else model.name
    files = [Source(f"{_config_key(key)}.files.{place}", path) for place, path in enumerate(model.files)]
    value = {inner: item for inner, item in asdict(model).items() if inner not in ("weights", "files")}
    return Setting(
        value | {"name": name}, _config_key(key), code=_modules(name, model.transform), files=tuple(files)
    )


def _config_key(key: str) -> str:
    return "audit.model" if key == "model" else "audit.embedding"


def _modules(*names: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.partition(":")[0] for name in names if name and ":" in name))


def _commit_in_use(study: Config, network: str, model: Network) -> dict[str, str] | None:
    """A study keeps the commit that it first took from the hub, until it names another model or revision."""
    record = read_record(study.folder / f"audit/{network}.safetensors")
    if not record or record["settings"]["model"]["name"] != model.name:
        return None
    had_weights = "weights" in record["sources"]
    return record.get("hub") if had_weights == bool(model.weights) else None
