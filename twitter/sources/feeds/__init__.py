"""RSS, Atom and JSON feeds, and sites that have one."""
