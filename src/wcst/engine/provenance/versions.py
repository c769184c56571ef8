"""Whether the models behind some results were all trained alike."""

from collections.abc import Iterable

from wcst.engine.provenance.records import Record

_COMPARED = {"python": "versions of Python", "torch": "versions of torch", "precision": "precisions"}


def mixtures(records: Iterable[Record]) -> list[str]:
    """A sentence for each of Python, torch and the precision that differs between the models."""
    trainings = [training for record in records for training in record["behind"]["training"]]
    sentences = []
    for field, words in _COMPARED.items():
        found = sorted({training[field] for training in trainings})
        if len(found) > 1:
            sentences.append(f"This study mixes {words}: {', '.join(found)}.")
    return sentences
