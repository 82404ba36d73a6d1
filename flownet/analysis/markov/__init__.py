"""A small stochastic network as a Markov chain, and the chain's long-run law.

Chances are kept as logarithms throughout, so that only what cannot happen is ever 0.
"""
