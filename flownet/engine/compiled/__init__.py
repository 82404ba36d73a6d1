"""The compiled engine. A tick is a short program of calls to separately cached Numba kernels.

`planner` decides where nodes lie and how their sums are made, `routines` lists the calls for
each population, and `driver` runs them.
"""
