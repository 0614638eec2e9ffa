"""The ranking that needs no key. docs/ranking.md has the method. Import it late: NumPy is slow to load."""
