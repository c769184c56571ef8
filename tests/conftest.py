import importlib.util

import pytest

# The numeric code's tests also run where the pipeline's packages are not installed.
collect_ignore = [] if importlib.util.find_spec("snakemake") else ["engine", "cli"]


def pytest_addoption(parser):
    parser.addoption("--slurm", action="store_true", help="start a small cluster and run its tests")


def pytest_collection_modifyitems(config, items):
    import torch

    torch.set_num_threads(1)
    for item in items:
        if item.get_closest_marker("gpu") and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip("there is no CUDA device"))
        if item.get_closest_marker("slurm") and not config.getoption("--slurm"):
            item.add_marker(pytest.mark.skip("needs SLURM's daemons: run `make test-slurm`"))


@pytest.fixture
def card(tmp_path, monkeypatch):
    """The folder in which the kernel describes an NVIDIA card that has no driver."""
    from wcst.networks import cards
    from wcst.networks.training import device

    (folder := tmp_path / "devices/0000:01:00.0").mkdir(parents=True)
    (folder / "vendor").write_text("0x10de\n")
    (folder / "class").write_text("0x030200\n")
    monkeypatch.setattr(cards, "_DEVICES", folder.parent)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    device._warn_of_idle_card.cache_clear()
    return folder
