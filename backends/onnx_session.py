"""Opens ONNX models, with the settings that every model of the station needs."""

from pathlib import Path
from typing import Any

from backends import hub

_FATAL_ONLY = 4


def open_session(weights: Path, threads: int = 1) -> Any:
    """Load a model for the CPU, with no log output or telemetry. ONNX Runtime's errors share no base class.

    The default of one thread, and idle threads that sleep, leave the other cores to the station's loop.
    """
    hub.silence_libraries()
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
