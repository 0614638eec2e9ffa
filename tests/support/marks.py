import pytest


def slow(*values):
    """Values of a parameter that are left to `make test-slow`."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]
