"""Write a model as ONNX, for onnxruntime or for a tracker."""
