import pytest
from projects import MINI, built_once


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    return built_once(tmp_path_factory, "smoke", {})


@pytest.fixture(scope="session")
def built_mini(tmp_path_factory):
    return built_once(tmp_path_factory, "mini", MINI)


@pytest.fixture
def mini(built_mini, tmp_path):
    return built_mini.copy(tmp_path / "a copy")
