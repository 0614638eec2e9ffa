class InvalidInput(Exception):
    """What was asked cannot be done. The message says why, in words fit to show the person who asked."""


class Forbidden(InvalidInput):
    """Whoever is acting may not do that."""
