"""Consent, and the time at which a draft is to go out."""
