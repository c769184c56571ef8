"""Where the workflow's own files are: in a checkout, or bundled in the installed package."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Home:
    folder: Path
    """Holds the Snakefile, config.yaml, studies, profiles and scripts."""
    package: Path

    @classmethod
    def installed(cls) -> "Home":
        """The files that belong to the code that is running."""
        bundle = _PACKAGE / "bundle"
        return cls(bundle if bundle.is_dir() else _PACKAGE.parents[1], _PACKAGE)

    @classmethod
    def here(cls) -> "Home":
        """The checkout in the current folder if it is one, as `snakemake` would take; else `installed`."""
        folder = Path.cwd()
        if (folder / "Snakefile").is_file() and (folder / "src/wcst/home.py").is_file():
            return cls(folder, folder / "src/wcst")
        return cls.installed()

    @property
    def launcher(self) -> Path:
        return self.folder / "workflow/launch.py"

    def script(self, name: str) -> Path:
        return self.folder / "workflow/scripts" / f"{name}.py"


def use_checkout_here() -> None:
    """If the current folder is a checkout other than the running code, start this command again with it."""
    package = Home.here().package
    if package.resolve() != _PACKAGE:
        search_path = os.pathsep.join(filter(None, [str(package.parent), os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-m", "wcst", *sys.argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONPATH": search_path})
