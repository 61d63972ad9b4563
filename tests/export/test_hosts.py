import subprocess
import sys

import numpy as np
import pytest
import yaml

from samecar.export.hosts import host_named


@pytest.mark.parametrize("name", ["plain.onnx", "it's: #1 {é} \\ \".onnx"])
def test_each_hosts_settings_name_the_file(tmp_path, name):
    boxmot, ultralytics, deepstream = (
        yaml.safe_load(host_named(host).configuration(tmp_path / name, 128, 896))
        for host in ("boxmot", "ultralytics", "deepstream")
    )
    paths = {boxmot["artifact"]["path"], ultralytics["model"], deepstream["ReID"]["onnxFile"]}
    assert paths == {str(tmp_path / name)}
    assert boxmot["options"]["embedding_dim"] == deepstream["ReID"]["reidFeatureSize"] == 896


def test_deepstreams_formula_gives_the_input_that_is_checked(tmp_path):
    host = host_named("deepstream")
    reid = yaml.safe_load(host.configuration(tmp_path / "a.onnx", 8, 896))["ReID"]
    pixels = np.random.default_rng(0).integers(0, 256, (2, 8, 8, 3), np.uint8)
    sent = reid["netScaleFactor"] * (pixels - reid["offsets"])
    np.testing.assert_allclose(host.batch(pixels), sent.transpose(0, 3, 1, 2), atol=1e-6)
    assert list(host.batch(pixels).shape[1:]) == reid["inferDims"]


def test_telemetry_is_off_while_onnxruntime_loads_and_only_then(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = """
import os, sys
state = lambda: print(os.getenv("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(lambda event, given: event == "import" and given[0] == "onnxruntime" and state())
import samecar.export.quantising
state()
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["1", "None"]
