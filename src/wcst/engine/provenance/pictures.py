"""Which results are known to hold no picture. An export takes no others, so forgetting leaks nothing."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from wcst.engine.provenance.records import Record

# These scripts read pictures or a model's view of them, and write only counts, scores and names.
_ONLY_MEASURE = {
    *("render_dsprites", "prepare_dsprites", "prepare_utkface", "prepare_table", "split"),
    *("prepare_folders", "prepare_arrays"),
    *("train", "score", "train_solution", "train_curve", "measure_dataset_balance", "measure_split_balance"),
    *("measure_surface", "measure_flatness", "measure_curvature", "measure_hessian", "measure_basin"),
    *("measure_path", "measure_plane", "measure_complexity"),
    *("add_counterexamples", "decode_cues", "vary_pairing", "plant_leak"),
    "audit_model",
    # As records of formats 1 to 3 name them.
    *("list_pictures", "try_edits", "examine_model", "try_remedy", "compare_remedies"),
    *("audit_dataset", "audit_split"),
}
# Of those scripts' files only tables are meant, and not those whose names end so.
_THUMBNAILS = "thumbnails.csv"
# These read nothing but their inputs, so they are as free of pictures as those are.
_PASS_ON = {"collect", "collect_counts", "summarize", "judge", "draw"}
# So are the reports, which unless their setting `faces` is on skip any figure that may show some.
_REPORTS = {"write_report", "write_audit"}


def free_of_pictures(records: Mapping[str, Record]) -> Callable[[str], bool]:
    """A test of a result's path. A rule's param `faces: False` vouches for its results."""

    @cache
    def is_free(path: str) -> bool:
        record = records[path]
        script, inputs = _script(record), [used["path"] for used in record["inputs"]]
        if script in _ONLY_MEASURE:
            return path.endswith((".csv", ".json")) and not path.endswith(_THUMBNAILS)
        if script == "write_audit" and (figures := record["settings"].get("figures")):
            # It draws its own figures, and puts those with pictures into the page only if `faces` is on.
            shown = figures.get(Path(path).stem)
            return not (shown["shows_pictures"] if shown else record["faces"])
        if record["faces"]:
            return False
        if script in _REPORTS:
            skips_faces = not record["settings"].get("report", {}).get("faces")
            return all(
                is_free(each) or _is_weights(each) or (skips_faces and records[each]["faces"])
                for each in inputs
            )
        if record["settings"].get("faces") is False:
            return True
        reads_more = record["sources"] or record["outside"]
        return script in _PASS_ON and not reads_more and all(map(is_free, inputs))

    return is_free


def _script(record: Record) -> str | None:
    first = record["modules"][0] if record["modules"] else ""
    return first.removeprefix("scripts.") if first.startswith("scripts.") else None


def _is_weights(path: str) -> bool:
    return path.endswith(".safetensors")
