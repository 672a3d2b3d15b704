"""A spiking network learns from delayed reward which of two cues means left, and which means right.

usage: python two_choice.py [SEED ...]

It plays the task with each seed, and again with the reward blocked. It exits with 1 unless at least
four seeds in five pass 85%, and the blocked networks stay at chance.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import etasim

NETWORK = Path(__file__).with_name("network.toml")
TRIALS = 300
SCORED = 100  # the last trials
BLOCKED = {"disruption.no-reward": {"kind": "block", "modulator": "dopamine"}}


def play(seed: int, settings: dict[str, dict[str, str]]) -> float:
    """Return the share of the last trials in which the network chooses well."""
    random = np.random.default_rng(seed)
    # Each cue fires 40 of the 100 neurons at 40 Hz. The two overlap by chance.
    cues = [40 * (random.permutation(100) < 40) for _ in range(2)]
    correct = []
    with tempfile.TemporaryDirectory() as out, etasim.loop(NETWORK, set={"seed": seed, **settings}, out=out) as loop:
        for _ in range(TRIALS):
            side = random.integers(2)
            spikes = loop.step("200ms", cue=cues[side])
            # The side that fires more is chosen, and a coin breaks a tie.
            choice = spikes["right"].sum() + random.uniform(-0.5, 0.5) > spikes["left"].sum()
            correct.append(choice == side)
            loop.step("3s", cue=0, dopamine=1 if choice == side else -1)
    return float(np.mean(correct[-SCORED:]))


def main() -> None:
    """Print each seed's score with and without the reward."""
    seeds = [int(seed) for seed in sys.argv[1:]] or [1, 2, 3, 4, 5]
    rewarded = np.array([play(seed, {}) for seed in seeds])
    blocked = np.array([play(seed, BLOCKED) for seed in seeds])
    print("seed  rewarded  blocked")
    for row in zip(seeds, rewarded, blocked, strict=True):
        print("{:4}  {:8.0%}  {:7.0%}".format(*row))
    three_errors = 3 * 0.5 / np.sqrt(SCORED * len(seeds))
    if np.mean(rewarded > 0.85) < 0.8 or abs(blocked.mean() - 0.5) > three_errors:
        sys.exit("the reward did not teach the task, or the task was learned without it")


if __name__ == "__main__":
    main()
