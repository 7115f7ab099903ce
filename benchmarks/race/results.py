"""Turn one case's curves into speed-ups, a row of the table and a panel of the figure."""

from dataclasses import dataclass

import numpy as np

PEERS = {"sklearn": "scikit-learn", "rbms": "rbms"}
COLUMNS = [
    "Case",
    *PEERS.values(),
    "rbmlib",
    "Whole run, s",
    "Peer's search + time, s",
    "Our time, s",
    "Speed-up",
    "Without the search",
]


def find_crossing_time(target, curve, permanently):
    """Return the interpolated time at which `curve` first, or `permanently`, reaches `target`."""
    seconds, _, test = curve
    above = np.minimum.accumulate(test[::-1])[::-1] >= target if permanently else test >= target
    interval = slice(max(above.argmax() - 1, 0), above.argmax() + 1)
    return np.interp(target, test[interval], seconds[interval]) if above.any() else np.inf


def get_best_score(curve):
    """Return the test score of the checkpoint that has the best validation score."""
    return curve[2, curve[1].argmax()]


def format_range(values):
    return f"{min(values):.1f} to {max(values):.1f}"


@dataclass
class Race:
    """One case. The rows of a curve are seconds, and validation and test log-likelihood."""

    name: str
    baseline: float  # the log-likelihood of independent units
    curves: list  # rbmlib's, one for each seed
    peers: dict  # a `TunedPeer` by name

    def __post_init__(self):
        """Set the target at 99% of the best peer's gain over `baseline`, and find the times."""
        self.best_peer = max(self.peers.values(), key=lambda peer: peer.curve[1].max())
        score = get_best_score(self.best_peer.curve)
        self.target = score - 0.01 * abs(score - self.baseline)
        self.peer_seconds = find_crossing_time(self.target, self.best_peer.curve, permanently=False)
        self.seconds = [
            find_crossing_time(self.target, curve, permanently=True) for curve in self.curves
        ]

    @property
    def is_reached(self):
        """Whether every seed ends above the target."""
        return np.isfinite(self.seconds).all()

    def compute_speedups(self):
        """Return each seed's speed-up: a row with the peer's search, and a row without it."""
        peer_seconds = self.peer_seconds + np.array([self.best_peer.search_seconds, 0])
        return np.divide.outer(peer_seconds, self.seconds)

    def format_row(self):
        cells = [
            self.name,
            *(f"{get_best_score(peer.curve):.1f}" for peer in self.peers.values()),
            format_range([curve[2, -1] for curve in self.curves]),
            format_range([curve[0, -1] for curve in self.curves]),
            f"{self.best_peer.search_seconds:.0f} + {self.peer_seconds:.1f}",
        ]
        if self.is_reached:
            cells += map(format_range, [self.seconds, *self.compute_speedups()])
        else:
            cells += ["not reached", "", ""]
        return f"| {' | '.join(cells)} |"


def plot_race(ax, race):
    for index, (seconds, _, test) in enumerate(race.curves):
        ax.plot(seconds, test, "C0", label=None if index else "rbmlib, no options")
    for colour, (name, peer) in zip(("C1", "C2"), race.peers.items(), strict=True):
        ax.plot(peer.curve[0], peer.curve[2], colour, label=f"{PEERS[name]}, tuned")
    ax.axhline(race.target, color="grey", linestyle=":", linewidth=1)
    maximum = max(max(line.get_ydata()) for line in ax.lines)
    margin = 0.05 * (maximum - race.baseline)
    ax.set(title=race.name, xscale="log", xlim=(0.1, 60), ylim=(race.baseline, maximum + margin))
