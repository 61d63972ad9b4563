"""Write a model as ONNX, for onnxruntime or for a tracker."""

import os

# onnxruntime's official builds report to Microsoft unless this is set before they are loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
