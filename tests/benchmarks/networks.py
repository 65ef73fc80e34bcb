"""Hits and smoothness on bad networks: `python -m tests.benchmarks.networks`."""

import multiprocessing
from itertools import product

import arcade_netsync as net
from tests import scenarios
from tests.benchmarks.rays import print_ray_costs
from tests.benchmarks.tables import print_table, print_versions

SEEDS, SHOTS_PER_SEED = range(1, 5), 250
ROUND_TRIPS, FRAME_RATES = (0, 50, 150, 300), (30, 60, 144)


def link_of(rtt, lossy):
    return net.Link(rtt / 1000, 0.02 * lossy, 0.05 * lossy)


def totals(results):
    return [sum(column) for column in zip(*results, strict=True)]


def row(rtt, lossy, fps):
    link, shots = link_of(rtt, lossy), SHOTS_PER_SEED * len(SEEDS)
    hit, missed, capped = totals(
        scenarios.shoot_at_the_edge(link, fps, seed, SHOTS_PER_SEED) for seed in SEEDS
    )
    plain = scenarios.shoot_at_the_edge(link, fps, SEEDS[0], SHOTS_PER_SEED, rewind=False)
    frames, even, backwards, still = totals(
        scenarios.watch_constant_speed(link, fps, seed, 15) for seed in SEEDS
    )
    reckoned, interpolated = (
        sum(scenarios.distance_from_the_present(shown, link, fps, seed, 8) for seed in SEEDS)
        for shown in (net.Extrapolated, net.Interpolated)
    )
    return (
        *(rtt, "lossy" if lossy else "clean", fps),
        *(f"{hit / shots:.1%}", f"{missed / shots:.1%}"),
        f"{plain.inside_hit / SHOTS_PER_SEED:.0%}",
        f"{capped / (2 * shots):.1%}" if capped else "none",
        *(f"{even / frames:.2%}", backwards, still, f"{interpolated / reckoned:.1f}"),
    )


def upsets(fps):
    freeze = max(scenarios.longest_freeze(fps, seed, 30) for seed in SEEDS)
    clocks = [scenarios.settling_with_clock(rate, fps, 1, 600)[0] for rate in (1.01, 0.99)]
    steps = [scenarios.settling_with_rtt_steps(fps, seed) for seed in SEEDS]
    up, down = (max(each[phase][0] for each in steps) for phase in (1, 2))
    left = max(each[2][1] - each[0][1] for each in steps)
    settling = (f"{seconds:.1f} s" for seconds in (*clocks, up, down))
    return fps, f"{freeze * 1000:.0f} ms", *settling, f"{left * 1000:+.0f} ms"


if __name__ == "__main__":
    print_versions()
    with multiprocessing.Pool() as pool:
        print_table(
            "Shots at the drawn edge, and motion as drawn",
            [
                *("RTT (ms)", "Link", "Frames/s", "Inside: hit", "Outside: missed"),
                *("Hit with no rewind", "Shots past the cap", "Even frames", "Backwards"),
                *("Own sprite still", "Dead reckoning: times closer"),
            ],
            pool.starmap(row, product(ROUND_TRIPS, (False, True), FRAME_RATES), chunksize=1),
        )
        print_table(
            "Spikes, wrong clocks and steps: the worst of all seeds",
            [
                *("Frames/s", "Longest freeze", "Clock +1%: settled", "Clock -1%: settled"),
                *("50 to 250 ms: settled", "Back to 50 ms: settled", "Delay left over"),
            ],
            pool.map(upsets, reversed(FRAME_RATES), chunksize=1)[::-1],
        )
    print_ray_costs()
