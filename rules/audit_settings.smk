# The params and resources that the rules of an audit share.
from functools import cache

from wcst.data.folders import files_under
from wcst.engine.provenance.records import read_record

AUDIT = study.audit
WORKED = RESULTS / "audit"


def audited_pictures(wildcards):
    """With a table, just the pictures that it lists count."""
    layout = {"cues": {}, **AUDIT.columns.model_dump(include={"image_column", "sheet", "encoding"})}
    return Source("audit.images", AUDIT.images, listed_in=AUDIT.table and (AUDIT.table, layout))


def network(key):
    """A model's settings and code. Its weights and its folder count by their contents, not their paths."""
    model = getattr(AUDIT, key)
    name = "" if Path(model.name).expanduser().is_dir() else model.name
    code = [given.partition(":")[0] for given in (name, model.transform) if given and ":" in given]
    files = [Source(f"audit.{key}.files.{place}", path) for place, path in enumerate(model.files)]
    value = model.model_dump(exclude={"weights", "files"}) | {"name": name}
    return Setting(value, f"audit.{key}", code=tuple(dict.fromkeys(code)), files=tuple(files))


def commit_in_use(key):
    """A study keeps the commit that it first took from the hub, until it names another model or revision."""
    record = read_record(WORKED / ("model.safetensors" if key == "model" else "embedder.safetensors"))
    if not record or record["settings"]["model"]["name"] != getattr(AUDIT, key).name:
        return None
    had_weights = "weights" in record["sources"]
    return record.get("hub") if had_weights == bool(getattr(AUDIT, key).weights) else None


def network_files(key):
    model = getattr(AUDIT, key)
    folder = Path(model.name).expanduser().is_dir()
    return {
        "hub": Setting(commit_in_use(key), counts=False),
        # Neither the hub's state nor all that a function loads is known beforehand.
        "handling": Handling(reusable=False),
        "weights": model.weights and Source(f"audit.{key}.weights", model.weights),
        "folder": Source(f"audit.{key}.name", model.name) if folder else None,
    }


def audit_part(key):
    return Setting(getattr(AUDIT, key), f"audit.{key}")


@cache
def picture_count():
    return max(len(files_under(Path(AUDIT.images).expanduser())), 1)


def streaming(trained=0):
    """Resources for a job that runs a model on every picture at most, and holds a batch of them."""
    work = {"trained": lambda _: trained, "scored": lambda _: picture_count()}
    return with_model(**work, batch=AUDIT.remedies.batch_size, of=lambda _: None, held=lambda _: 1)


def audit_figure(name, title, **options):
    return figure(name, scale=(), datasets=[], caption=(title, ""), **options)
