"""Attractors: the states that a network keeps coming back to, and who ends up in each.

`search` chooses among the methods, each of which has a module here.
"""
