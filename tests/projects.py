"""Copies of the project in which tests run studies as a user would."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import yaml
from made_up import encoded, planted

from wcst.config.load import merge

REPOSITORY = Path(__file__).resolve().parents[1]
PRETEND_GPU = REPOSITORY / "tests/pretend_gpu"
WORKFLOW = ("Snakefile", "config.yaml", "envs", "profiles", "rules", "src", "studies", "workflow")
# Two architectures and two seeds, on a folder of made-up pictures that are named as UTKFace's are.
MINI = {
    "name": "mini",
    "seeds": [0, 1],
    "run": {"datasets": ["utkface"], "architectures": ["ffnet", "vit"], "experiments": ["preference"]},
    "datasets": {"utkface": {"source": "photos", "cue_sets": {"without_dominant": None}}},
}
DOTS = {"source": "table.csv", "images": "photos", "cue_sets": {"all": ["easy", "hard"]}}
OWN = {
    "name": "own",
    "image_size": 8,
    "run": {"datasets": ["dots"], "architectures": ["net"], "experiments": ["preference"]},
    "datasets": {"dots": DOTS},
    "architectures": {"net": {"model": "nets:net"}},
}
OWN_WEIGHTS = "results/own/runs/dots/all/net/seed0/weights.safetensors"
NETS = """
from torch import nn

def net(classes):
    layers = nn.Flatten(), nn.Linear(192, 4), nn.ReLU(), nn.Linear(4, classes)
    with open("trainings", "a") as file:
        file.write("x")
    return nn.Sequential(*layers)
"""


class Project:
    def __init__(self, folder, name="smoke"):
        self.folder, self.name = folder, name

    @classmethod
    def new(cls, folder, study=None):
        folder.mkdir(exist_ok=True)
        for name in WORKFLOW:
            copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
            copy(REPOSITORY / name, folder / name)
        project = cls(folder, (study or {}).get("name", "smoke"))
        project.configure(merge({"name": project.name, "compute": {"device": "cpu"}}, study or {}))
        random = np.random.default_rng(0)
        (folder / "photos").mkdir()
        for n in range(400):
            pixels = random.integers(256, size=(8, 8, 3), dtype=np.uint8)
            (folder / f"photos/{n % 61}_{n % 2}_{n // 2 % 2}_{n}.jpg").write_bytes(encoded(pixels, "JPEG"))
        return project

    @classmethod
    def of_own_model(cls, folder):
        """A table, its pictures, and a model that notes each time that it is trained."""
        project, (images, cues) = cls.new(folder, OWN), planted(200)
        shutil.rmtree(folder / "photos")
        (folder / "photos").mkdir()
        for n, image in enumerate(images):
            (folder / f"photos/{n}.png").write_bytes(encoded(image))
        rows = (f"{n}.png,{easy},{hard}\n" for n, (easy, hard) in enumerate(zip(*cues.values(), strict=True)))
        (folder / "table.csv").write_text("file,easy,hard\n" + "".join(rows))
        (folder / "nets.py").write_text(NETS)
        return project

    @property
    def trainings(self):
        return len((self.folder / "trainings").read_text())

    @property
    def results(self):
        return self.folder / "results" / self.name

    def copy(self, folder):
        shutil.copytree(self.folder, folder, copy_function=shutil.copy)
        return Project(folder, self.name)

    def configure(self, changes):
        path = self.folder / "my.yaml"
        before = yaml.safe_load(path.read_text()) if path.exists() else {}
        path.write_text(yaml.safe_dump(merge(before, changes)))

    def edit(self, path, old=None, new="\nCHANGED = 1\n"):
        text = (self.folder / path).read_text()
        assert old is None or old in text
        (self.folder / path).write_text(text + new if old is None else text.replace(old, new))

    def command(self, *arguments, profile="local"):
        files = ["--configfile", "studies/smoke.yaml", "my.yaml"]
        return [sys.executable, "-m", "snakemake", *files, "--profile", f"profiles/{profile}", *arguments]

    def snakemake(self, *arguments, status=0, profile="local"):
        return run(self.command(*arguments, profile=profile), self.folder, status)

    def wcst(self, *arguments, status=0):
        return wcst(self.folder, *arguments, status=status)

    def planned(self, *arguments, profile="local"):
        return planned(self.snakemake("--dry-run", *arguments, profile=profile))

    def status(self):
        return self.wcst("status", "smoke", "my.yaml")

    def files(self, *folders):
        paths = (path for folder in folders for path in sorted((self.results / folder).rglob("*")))
        results = (path for path in paths if path.is_file() and not path.name.endswith(".prov.json"))
        return {str(path.relative_to(self.results)): path.read_bytes() for path in results}


def planned(dry_run):
    """The jobs that a dry run lists: each rule's name, then its wildcards after slashes."""
    jobs = re.findall(r"^ *(?:local)?(?:rule|checkpoint) (\w+):\n((?: +\w+: .*\n)*)", dry_run, re.MULTILINE)
    wildcards = ((rule, re.findall(r"wildcards: (.*)", about)) for rule, about in jobs if rule != "all")
    return {"/".join([rule, *re.findall(r"=([^,]*)", "".join(found))]) for rule, found in wildcards}


def run(command, folder, status=0, **options):
    """The command's output, once it has ended with that status and no traceback."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        **options,
    )
    assert done.returncode == status and "Traceback" not in done.stdout, done.stdout[-3000:]
    return done.stdout


def wcst(folder, *arguments, status=0):
    return run([sys.executable, "-m", "wcst", *arguments], folder, status)


def built_once(tmp_path_factory, name, new):
    """A finished study that all of pytest's workers share. Tests that change it take a copy."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    with (shared / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / name).exists():
            output = new(shared / name).snakemake()
            assert output.splitlines()[-1] == f"The report is results/{name}/report.html"
    project = Project(shared / name, name)
    assert (project.results / "report.html").exists(), "the study failed in an earlier test"
    return project


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
