"""HTTP with one deadline, one cap on size and a guard on addresses."""
