"""Teams: tenants that are run from a group, by several people."""
