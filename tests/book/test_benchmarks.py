"""The benchmarks' worker processes. Nothing here measures time."""

import subprocess
import sys

import numpy as np
import pytest

from benchmarks.race.results import Race
from benchmarks.race.runs import TunedPeer
from benchmarks.speed.comparison import compare_backends
from benchmarks.speed.jobs import Job
from benchmarks.workers import ROOT, call_in_subprocess, get_interpreter


def test_a_worker_runs_under_the_interpreter_that_it_is_given(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    (python,) = [*tmp_path.glob("bin/python"), *tmp_path.glob("Scripts/python.exe")]
    prefix = call_in_subprocess(get_interpreter("rbms", python), eval, "__import__('sys').prefix")
    assert tmp_path.samefile(prefix)


def test_a_missing_interpreter_names_the_remedy(tmp_path):
    with pytest.raises(SystemExit, match="make peers"):
        get_interpreter("rbms", tmp_path / "python")


def test_the_modules_that_rbms_runs_do_not_import_rbmlib():
    modules = "benchmarks.speed.jobs, benchmarks.speed.timing, benchmarks.race.checkpoints"
    code = f"import sys; sys.modules['rbmlib'] = None; import benchmarks.workers, {modules}"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_backends_whose_scores_differ_stop_the_comparison():
    job = Job("Gibbs", "gibbs", n_hidden=2, tolerance=0, n_visible=100)
    with pytest.raises(SystemExit, match="Gibbs: scores differ"):
        list(compare_backends([job], ["rbmlib", "sklearn"], 1, rbms_python=None))


def test_a_race_counts_the_search_and_only_a_crossing_that_lasts():
    def create_curve(seconds, scores):
        return np.array([seconds, scores, scores], float)

    peers = {
        "sklearn": TunedPeer({}, create_curve([1, 2], [-90, -80]), 7),
        "rbms": TunedPeer({}, create_curve([5, 10, 15], [-50, -1, 0]), 30),  # the target is -1
    }
    dipping = create_curve([1, 2, 3, 5], [0, 0, -3, 1])
    race = Race("case", -100, [dipping, create_curve([1, 2], [-9, -2])], peers)
    np.testing.assert_allclose(race.compute_speedups(), [[40 / 4, 0], [10 / 4, 0]])
    assert "| not reached |" in race.format_row()
    assert (
        Race("case", -100, [dipping], peers).format_row().endswith("| 10.0 to 10.0 | 2.5 to 2.5 |")
    )
