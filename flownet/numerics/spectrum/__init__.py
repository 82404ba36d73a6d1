"""Eigenvalues and spectral radii, each with bounds on where the true value lies.

Importing this package loads SciPy, so do it inside the function that needs it.
"""

from flownet.numerics.spectrum.bounds import UNKNOWN, Bounds
from flownet.numerics.spectrum.dense import Spectrum
from flownet.numerics.spectrum.iterative import radius_by_arnoldi
from flownet.numerics.spectrum.radius import components, eigenvalues, spectral_radius
from flownet.numerics.spectrum.rounding import RADIUS_BITS, rounded_radius

__all__ = [
    "RADIUS_BITS",
    "UNKNOWN",
    "Bounds",
    "Spectrum",
    "components",
    "eigenvalues",
    "radius_by_arnoldi",
    "rounded_radius",
    "spectral_radius",
]
