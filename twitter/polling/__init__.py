"""Reading every watched source, and storing what is new as items."""
