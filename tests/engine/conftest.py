import pytest
from projects import MINI, Project, built_once


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    return built_once(tmp_path_factory, "smoke", Project.new)


@pytest.fixture(scope="session")
def built_mini(tmp_path_factory):
    return built_once(tmp_path_factory, "mini", lambda folder: Project.new(folder, MINI))


@pytest.fixture
def mini(built_mini, tmp_path):
    return built_mini.copy(tmp_path / "a copy")


@pytest.fixture(scope="session")
def built_own(tmp_path_factory):
    return built_once(tmp_path_factory, "own", Project.of_own_model)


@pytest.fixture
def own(built_own, tmp_path):
    return built_own.copy(tmp_path / "a copy")
