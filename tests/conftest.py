import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from specml_cli import main

import specml

os.environ.setdefault("OMP_NUM_THREADS", "1")  # before torch loads: tests run side by side
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """Reference data that is not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("no reference data beside the project")
    return folder


@pytest.fixture(scope="session")
def small():
    """Real calculations on small molecules."""
    return specml.read(ROOT / "examples/data/small.h5")


@pytest.fixture(scope="session")
def tiny_file(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "tiny.h5"
    small[:40].save(path)
    return path


@pytest.fixture(scope="session")
def tiny(tiny_file):
    return specml.read(tiny_file)


@pytest.fixture(scope="session")
def quick():
    """A recipe that trains in a moment."""
    sizes = {"encoder.hidden": 16, "encoder.interactions": 2, "epochs": 3, "batch_size": 8}
    return specml.load_recipe("schnet", sizes)


@pytest.fixture(scope="session")
def trained(tiny, quick):
    return specml.train(tiny, quick)


@pytest.fixture(scope="session")
def uv():
    return specml.load("uv")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write
