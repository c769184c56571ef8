"""One line of what the doctor says."""

import textwrap
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    grade: Literal["ok", "note", "FAILS"]
    topic: str
    text: str

    def __str__(self) -> str:
        start = f"{self.grade:6}{self.topic:9}"
        wrapped = textwrap.wrap(self.text, 95, break_long_words=False, break_on_hyphens=False)
        return start + f"\n{'':{len(start)}}".join(wrapped)
