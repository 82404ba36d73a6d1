"""Speed and memory of flownet beside other simulators. Run ``python -m benchmarks --help``."""
