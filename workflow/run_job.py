"""Starts a job with the wcst that this file belongs to, whatever the environment has installed."""

import importlib.util
import sys
from pathlib import Path


def load_package() -> None:
    home = Path(__file__).resolve().parents[1]
    package = home.parent if home.name == "bundle" and not (home / "src").is_dir() else home / "src/wcst"
    spec = importlib.util.spec_from_file_location("wcst", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["wcst"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["wcst"])


if __name__ == "__main__":
    load_package()
    from wcst.pipeline.runner import main

    sys.exit(main(*sys.argv[1:]))
