"""flownet against the fastest other simulator, on nine workloads."""

from benchmarks import workloads
from benchmarks.peers import PEERS, set_up
from benchmarks.race import FLOWNET, ONE_THREAD, race
from benchmarks.report import Table, at_least, figure, ratio
from benchmarks.suites import chosen

# Each workload's target is the fastest peer's time over flownet's.
CASES = {
    "sparse-rate": (workloads.sparse_rate, 2),
    "dense-rate": (workloads.dense_rate, 1.2),
    "small-long": (workloads.small_long, 1.2),
    "delayed": (workloads.delayed, 3),
    "stochastic": (workloads.stochastic, 3),
    "threshold": (workloads.threshold, 3),
    "ensemble": (workloads.ensemble, 4),
    "spiking": (workloads.spiking, 2),
    "glauber": (workloads.glauber, 4),
}
SCIPY = PEERS["scipy"].name


def measure(options):
    peers = [PEERS[name] for name in options.peers]
    if not all(peer.installed for peer in peers):
        set_up(options.environment)
    names = [FLOWNET.name, ONE_THREAD.name, *(peer.name for peer in peers)]
    comparison = ["SciPy / flownet", "fastest peer", "fastest / flownet", "target", "verdict"]
    table = Table("Against other simulators", ["workload", *names, *(comparison if peers else [])])
    table.notes.append(
        "Microseconds per tick. Each peer is shown at the better of 1 and 2 threads."
    )
    for case, (make, target) in chosen(CASES, options):
        workload = make(options.variation)
        contestants = [FLOWNET, ONE_THREAD]
        for peer in peers:
            contestants += peer.contestants(case, workload.size, options.environment)
        result = race(workload, contestants, options.rounds, options.check)
        times = {name: result.best(name) for name in names}
        rivals = {peer.name: times[peer.name] for peer in peers if times[peer.name]}
        if workload.update == "sequential" and rivals.pop(SCIPY, None):
            table.notes.append(
                f"On {case} the SciPy loop updates in checkerboard order. That is another "
                "schedule, so it does not count as the fastest peer."
            )
        verdict = _comparison(times, rivals, target) if peers else ()
        table.add(case, *map(figure, times.values()), *verdict)
        table.add_faults(case, result)
    return table


def _comparison(times, rivals, target):
    own, fastest = times[FLOWNET.name], min(rivals, key=rivals.get, default="")
    return (
        figure(ratio(times.get(SCIPY), own), "×"),
        fastest,
        *at_least(ratio(rivals.get(fastest), own), target, "×"),
    )
