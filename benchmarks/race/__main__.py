"""Print the defaults' speed-up in reaching the best peer's likelihood, and plot the curves."""

import argparse
import pickle
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
from scipy.stats import gmean

import rbmlib as rl
from benchmarks.quality import cases
from benchmarks.workers import ROOT, add_interpreter_option, get_interpreter

from . import runs
from .results import COLUMNS, PEERS, Race, plot_race

DENSITY_HIDDEN_COUNT = 200
PEER_DIRECTORY = ROOT / "_build" / "race"


def get_case_builders(options):
    """Return the function that builds each case, by name."""
    builders = {name: cases.BUNDLED[name] for name in ("Five patterns × 21", "Digits × 100")}
    builders["Fashion-MNIST × 64"] = partial(cases.load_fashion_case, options.fashion)
    for name in cases.DENSITY_SETS:
        builders[f"{name} × {DENSITY_HIDDEN_COUNT}"] = partial(
            cases.load_file_case, options.data_directory / f"{name}.npz", DENSITY_HIDDEN_COUNT
        )
    return builders


def get_tuned_peers(name, case, options):
    """Tune every peer on `case` and store the results, or with --reuse-peers read stored ones."""
    path = PEER_DIRECTORY / f"{name}, {options.seconds:g} s.pickle"
    if not (options.reuse_peers and path.is_file()):
        tune = partial(runs.tune_peer, case=case, seconds=options.seconds)
        peers = {peer: tune(peer, get_interpreter(peer, options.rbms_python)) for peer in PEERS}
        PEER_DIRECTORY.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(peers))
    return pickle.loads(path.read_bytes())


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="contains the density benchmarks")
    parser.add_argument("--fashion", type=Path, required=True, help="the training image file")
    parser.add_argument("--seconds", type=float, default=15.0, help="a peer's longest run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--figure", type=Path, default=Path("reference/time_to_quality.png"))
    parser.add_argument("--reuse-peers", action="store_true", help="read stored peers' curves")
    add_interpreter_option(parser)
    return parser.parse_args()


def main():
    options, speedups = parse_options(), []
    rl.plot.use_style()
    figure, axes = plt.subplots(5, 2, figsize=(7, 10.5), layout="constrained", sharex=True)
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    for (name, build_case), ax in zip(get_case_builders(options).items(), axes.flat, strict=True):
        case = build_case()
        peers = get_tuned_peers(name, case, options)
        curves = runs.measure_defaults(case, options.seeds)
        race = Race(name, cases.score_independent_units(case), curves, peers)
        print(race.format_row(), flush=True)
        if race.is_reached:
            speedups.append(race.compute_speedups().min(axis=1))
        plot_race(ax, race)
    with_search, without_search = gmean(speedups)
    print(
        f"\nReached {len(speedups)} of {axes.size} targets. Geometric mean of their worst seeds: "
        f"{with_search:.1f}× with the peer's search, and {without_search:.1f}× without it."
    )
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("seconds, without the peers' search")
    figure.supylabel("held-out log-likelihood")
    figure.savefig(options.figure, dpi=120)


if __name__ == "__main__":
    main()
