"""Time training, Gibbs steps and AIS against the fastest peer, on random shapes."""

import argparse

import numpy as np
from scipy.stats import gmean

from benchmarks.workers import add_interpreter_option

from .comparison import compare_backends
from .jobs import PEERS, sample_jobs

KINDS = ["fit", "gibbs", "ais"]


def print_table(kind, options):
    jobs, peers = sample_jobs(kind, options.draw, options.shapes), PEERS[kind]
    print(f"\n| {kind} | rbmlib, ms | {' | '.join(peers)} |\n|---|---|{'---|' * len(peers)}")
    results = compare_backends(jobs, ["rbmlib", *peers], options.rounds, options.rbms_python)
    speedups = []
    for job, result in zip(jobs, results, strict=True):
        seconds = result["rbmlib"].seconds
        ratios = [np.median(result[name].seconds / seconds) for name in peers]
        cells = [job.title, f"{1000 * np.median(seconds):.0f}", *(f"{r:.2f}" for r in ratios)]
        print(f"| {' | '.join(cells)} |", flush=True)
        speedups.append(min(ratios))
    print(
        f"\nOver the fastest peer at each shape: geometric mean {gmean(speedups):.2f}, from "
        f"{min(speedups):.2f} to {max(speedups):.2f}.",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", choices=KINDS, help="by default, all")
    parser.add_argument("--draw", type=int, default=1, help="the seed of the shapes")
    parser.add_argument("--shapes", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    add_interpreter_option(parser)
    options = parser.parse_args()
    for kind in options.kinds or KINDS:
        print_table(kind, options)


if __name__ == "__main__":
    main()
