import errno
import random
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import samecar
from samecar.engine.checkpoints import Checkpoint
from samecar.networks.hardware import Hardware
from tests.quick import as_options, command, quick, rounds_of, weights_of


@pytest.mark.parametrize(
    ("method", "precision"),
    [
        ("auto", "fp32"),
        ("cluster-contrast", "bf16"),
        ("dual-view", "fp32"),
        ("cross-style", "bf16"),
        ("examples.spread:Spread", "bf16"),
    ],
)
def test_a_disk_that_fills_at_every_other_write_changes_no_weight(
    method, precision, source_town, target_town, tmp_path, monkeypatch
):
    monkeypatch.setenv("SAMECAR_PRECISION", precision)
    if method == "cross-style" and Hardware.of().device.type != "cpu":
        pytest.skip("CycleGAN repeats exactly only on a CPU")

    def adapt(name):
        samecar.adapt(target_town, tmp_path / name, source=source_town, settings=quick(method))

    adapt("whole")
    write, written = Path.write_bytes, set()

    def fail_the_second_checkpoint(path, data):
        if path.parent.name == "checkpoints":
            if written:
                written.clear()
                write(path, data[:1000])
                raise OSError(errno.ENOSPC, "No space left on device")
            written.add(path)
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fail_the_second_checkpoint)
    for _ in range(len(rounds_of(tmp_path / "whole")) - 1):
        with pytest.raises(OSError, match="No space"):
            adapt("broken")
    adapt("broken")
    np.testing.assert_array_equal(weights_of(tmp_path / "broken"), weights_of(tmp_path / "whole"))
    assert len(rounds_of(tmp_path / "broken")) == len(rounds_of(tmp_path / "whole"))


def test_a_real_process_resumes_after_ctrl_c_and_a_kill(samecar_cli, target_town, tmp_path):
    arguments = ["adapt", target_town, *as_options(quick() | {"training.rounds": 14}), "--out"]
    for way in (signal.SIGINT, signal.SIGKILL):
        process = subprocess.Popen(
            command(*arguments, tmp_path / "broken"),
            stderr=subprocess.PIPE,
            text=True,
            # A shell starts its background jobs with Ctrl-C ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        assert any("Adapting, round" in line for line in process.stderr)
        time.sleep(random.uniform(0, 0.2))
        process.send_signal(way)
        said = process.communicate()[1]
        assert ("Repeat the same command" in said) == (way == signal.SIGINT)
        assert "Traceback" not in said
    assert "has not finished" in samecar_cli("evaluate", tmp_path / "broken", target_town).stderr
    assert "going on after round" in samecar_cli(*arguments, tmp_path / "broken").stderr
    samecar_cli(*arguments, tmp_path / "whole")
    np.testing.assert_array_equal(weights_of(tmp_path / "broken"), weights_of(tmp_path / "whole"))


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "adapting.safetensors").write_bytes(b"half a file")
    with pytest.raises(samecar.InputError, match=r"adapting\.safetensors is damaged"):
        Checkpoint(tmp_path / "adapting.safetensors").history()
