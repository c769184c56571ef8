# The params and resources that the rules of an audit share.
from functools import cache

from wcst.data.folders import files_under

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


def network_files(key):
    model = getattr(AUDIT, key)
    folder = Path(model.name).expanduser().is_dir()
    return {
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
