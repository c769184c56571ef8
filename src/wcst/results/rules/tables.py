"""The outputs and params of a rule that inherits from `summarize`."""

from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.engine.staleness.params import Setting


def summary_files(study: Config, name: str) -> dict[str, Path]:
    suffixes = {"table": "csv", "markdown": "md", "latex": "tex"}
    return {role: study.folder / f"tables/{name}.{suffix}" for role, suffix in suffixes.items()}


def summary_params(module: str, **options: Any) -> dict[str, Any]:
    """The rule calls that module's `summarize`, with each of its inputs as a table, and these options."""
    return {"module": Setting(module, code=(module,)), "options": options}
