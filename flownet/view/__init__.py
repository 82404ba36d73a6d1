"""Traces for people and for other programs: the terminal, exports and pictures.

Nothing is imported here, so that a command loads only the view that it needs.
"""
