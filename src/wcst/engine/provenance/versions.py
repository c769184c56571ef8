"""Whether the models behind some results were all trained alike."""

from collections.abc import Iterable

from wcst.engine.provenance.records import Record


def mixtures(records: Iterable[Record]) -> list[str]:
    """A sentence for each of Python, torch and the precision that differs between the models."""
    trainings = [training for record in records for training in record["behind"]["training"]]
    sentences = []
    for field, name in (
        ("python", "versions of Python"),
        ("torch", "versions of torch"),
        ("precision", "precisions"),
    ):
        if len(found := sorted({training[field] for training in trainings})) > 1:
            sentences.append(f"This study mixes {name}: {', '.join(found)}.")
    return sentences
