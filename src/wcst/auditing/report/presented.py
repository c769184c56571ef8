"""What `wcst.audit` and `wcst.audit_model` give: a result that can also present itself."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from wcst.auditing.predictions.result import Result, Results
from wcst.auditing.report.summary import as_dict
from wcst.auditing.report.wording import findings_headline, headline


class _Presenting:
    @property
    def headline(self: Any) -> str:
        return headline(self) if isinstance(self, Result) else findings_headline(self)

    @property
    def mended(self: Any) -> dict[str, Any] | None:
        """The state dict of the remedy that helped, if one did."""
        return self.mending and self.mending.mended

    def to_dict(self: Any) -> dict[str, Any]:
        """What `wcst audit --json` prints."""
        return as_dict(self)

    def report(self: Any, path: str | Path, show_pictures: bool = False) -> Path:
        """Write the HTML report. It holds none of the pictures, unless it is to `show_pictures`."""
        from wcst.auditing.report.page import write_report  # It imports matplotlib.

        return write_report(self, Path(path), Path(path).stem, show_pictures)


class Audit(Result, _Presenting):
    """What the held-out `rows` show. docs/audit.md gives the tables' columns."""


class Findings(Results, _Presenting):
    """The audits of several yes-or-no findings, by the names of their `labels`."""

    labels: dict[str, Audit]


def presented(found: Result | Results) -> Audit | Findings:
    if isinstance(found, Result):
        return Audit(**{field.name: getattr(found, field.name) for field in fields(found)})
    labels: dict[str, Any] = {name: presented(each) for name, each in found.labels.items()}
    return Findings(labels, found.mending)
