"""Each suite is a function from the command's options to a `benchmarks.report.Table`."""

from benchmarks.report import say


def chosen(cases, options):
    """The (name, case) pairs that ``--workloads`` asks for, each announced as it begins."""
    for name, case in cases.items():
        if options.workloads is None or name in options.workloads:
            say(f"{name} …")
            yield name, case
