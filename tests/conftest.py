import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def hcmc():
    """The folder of hcmc-2cam's images, named like `car_0001_cam1.jpg`."""
    folder = SHARED / "data/hcmc-2cam/images"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data/hcmc-2cam")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAMECAR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def samecar_cli(monkeypatch, capsys):
    """Run a command in this process, which saves importing torch each time."""
    from samecar.cli import main

    def run(*arguments):
        command = ["samecar", *map(str, arguments)]
        monkeypatch.setattr(sys, "argv", command)
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(command, stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """The folder of an untrained but ImageNet-initialised model that is quick to run."""
    from samecar.model import Model
    from samecar.networks.architecture import Architecture

    folder = tmp_path_factory.mktemp("small-model")
    Model.create(Architecture(size=64, stages={2: 1.0, 3: 1.0}, last_stride=1)).save(folder)
    return folder


def _town(tmp_path_factory, style, **more):
    from samecar.synthetic import render_town

    folder = tmp_path_factory.mktemp(f"{style}-town")
    return render_town(folder, style=style, images_per_vehicle=9, cameras=3, seed=0, **more)


@pytest.fixture(scope="session")
def source_town(tmp_path_factory):
    """The table of a few rendered vehicles."""
    return _town(tmp_path_factory, "source", vehicles=8)


@pytest.fixture(scope="session")
def target_town(tmp_path_factory):
    """The same in the other style, with 16 vehicles to train on and 6 to test."""
    return _town(tmp_path_factory, "target", vehicles=22, held_out=6)
