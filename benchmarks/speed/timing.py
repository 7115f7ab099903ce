"""Time one backend. This runs in the backend's process, so it does not import rbmlib."""

import re
import time
from importlib import import_module
from pathlib import Path


def get_peak_megabytes():
    """Return the peak resident memory on Linux. `ru_maxrss` would include the parent's."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def time_job(backend, job, parameters, X):
    """Return the seconds that one run takes, the process's peak megabytes, and the result."""
    run_job = getattr(import_module(f"{__package__}.with_{backend}"), f"run_{job.kind}")
    start_time = time.perf_counter()
    result = run_job(job, parameters, X)
    return time.perf_counter() - start_time, get_peak_megabytes(), result
