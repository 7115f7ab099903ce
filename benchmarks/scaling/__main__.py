"""Print each feature's time and peak extra memory at two sizes, ten times apart."""

import argparse
import gc
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np

from benchmarks.scaling import generative, models, tables, tools
from benchmarks.workers import IDLE_SECONDS

BENCHMARKS = [*models.BENCHMARKS, *tables.BENCHMARKS, *generative.BENCHMARKS, *tools.BENCHMARKS]
MAX_REPEAT_COUNT, MAX_REPEAT_SECONDS = 3, 1.0
PEER_TOLERANCE = 0.3  # of the root mean square of a peer's result, relative to rbmlib's


def measure_peak_megabytes(run_job):
    """Return the peak memory that `run_job` allocates, including its result."""
    gc.collect()
    tracemalloc.start()
    run_job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def measure_seconds(run_job, clock):
    """Return the shortest time of a few runs, and the last result."""
    time.sleep(IDLE_SECONDS)
    durations = []
    while len(durations) < MAX_REPEAT_COUNT and sum(durations) < MAX_REPEAT_SECONDS:
        start_time = clock()
        result = run_job()
        durations.append(clock() - start_time)
    return min(durations), result


def verify_peer(benchmark, *results):
    """Exit unless the results of rbmlib and of the peer have about the same root mean square."""
    own, peer = (np.sqrt(np.mean(np.square(result, dtype=float))) for result in results)
    if not np.isclose(peer, own, rtol=PEER_TOLERANCE, atol=0):
        raise SystemExit(f"{benchmark.name}: root mean square {own:g}, but the peer's is {peer:g}.")


def measure_size(benchmark, size, clock):
    """Return a cell of the table. Tracing slows a call, so memory is measured in a separate run."""
    inputs, reference = benchmark.create_inputs(size), benchmark.reference
    run_job = partial(benchmark.job, *inputs)
    seconds, result = measure_seconds(run_job, clock)
    cell = f"{seconds:.3f} s, {measure_peak_megabytes(run_job):.1f} MB"
    if reference is None:
        return cell
    reference_seconds, reference_result = measure_seconds(partial(reference.job, *inputs), clock)
    if reference.is_peer:
        verify_peer(benchmark, result, reference_result)
    return f"{cell}; {reference.name} {reference_seconds:.3f} s"


def measure_benchmark(benchmark, clock):
    """Return a row of the table, after one run of each job that warms up imports and caches."""
    sizes, inputs = (benchmark.size, 10 * benchmark.size), benchmark.create_inputs(benchmark.size)
    for owner in filter(None, (benchmark, benchmark.reference)):
        owner.job(*inputs)
    cells = [measure_size(benchmark, size, clock) for size in sizes]
    size_text = f"{sizes[0]:,} and {sizes[1]:,} {benchmark.unit}"
    return f"| {benchmark.name} | {size_text} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="run only benchmarks whose names contain one of these"
    )
    parser.add_argument("--list", action="store_true", help="print the names and exit")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, as on a busy machine")
    options = parser.parse_args()
    matches = {
        name: [benchmark for benchmark in BENCHMARKS if name.lower() in benchmark.name.lower()]
        for name in options.names
    }
    if unknown := [name for name, benchmarks in matches.items() if not benchmarks]:
        parser.error(f"no benchmark matches {unknown}; --list shows the names")
    selected = [
        benchmark
        for benchmark in BENCHMARKS
        if not matches or any(benchmark in benchmarks for benchmarks in matches.values())
    ]
    if options.list:
        print(*(benchmark.name for benchmark in selected), sep="\n")
        return
    warnings.simplefilter("ignore")  # One epoch gives poor models, and some jobs give estimates.
    print("| Job | Sizes | Small | Large |\n|---|---|---|---|")
    for benchmark in selected:
        print(
            measure_benchmark(benchmark, time.process_time if options.cpu else time.perf_counter),
            flush=True,
        )


if __name__ == "__main__":
    main()
