"""A process that builds one network in one simulator, and then runs it whenever it is asked.

Requests and answers are pickles on standard input and output. The peers have an interpreter of
their own, so nothing here imports flownet.
"""

import importlib
import os
import pickle
import sys


def serve():
    requests = sys.stdin.buffer
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # simulators and their compilers print

    def answer(value):
        pickle.dump(value, answers)
        answers.flush()

    workload, settings = pickle.load(requests)
    if settings.threads == 1 and not workload.checking:  # JAX obeys only the affinity
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    simulator = importlib.import_module(f"benchmarks.simulators.{settings.module}")
    run = simulator.build(workload, settings)
    answer("built")
    while requests.read(1):
        result, seconds = run()
        answer(result if workload.checking else seconds)


if __name__ == "__main__":
    serve()
