"""Run each fixed job with each backend, and print a Markdown table."""

import argparse

import numpy as np

from benchmarks.workers import add_interpreter_option

from .comparison import compare_backends
from .jobs import JOBS, PEERS


def format_ratios(ratios):
    return f"{np.median(ratios):.1f}× ({ratios.min():.1f} to {ratios.max():.1f})"


def measure_job(job, options):
    """Return the job's row of the table."""
    backends = ["rbmlib", *PEERS[job.kind], "products"]
    [peers] = compare_backends([job], backends, options.rounds, options.rbms_python)
    own, products = peers.pop("rbmlib"), peers.pop("products")
    ranking = sorted(peers.items(), key=lambda item: np.median(item[1].seconds))
    cells = [
        job.title,
        f"{np.median(own.seconds) * 1000:.0f} ms ({own.megabytes:.0f} MB)",
        "; ".join(
            f"{name} {format_ratios(peer.seconds / own.seconds)}, {peer.megabytes:.0f} MB"
            for name, peer in ranking
        ),
        f"{np.median(ranking[0][1].seconds / products.seconds):.1f}×",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=JOBS, help="by default, all")
    parser.add_argument("--rounds", type=int, default=5)
    add_interpreter_option(parser)
    options = parser.parse_args()
    print("| Job | rbmlib | Speed-up over each peer, and its memory | Upper bound in NumPy |")
    print("|---|---|---|---|")
    for name in options.jobs or JOBS:
        print(measure_job(JOBS[name], options), flush=True)


if __name__ == "__main__":
    main()
