"""Users' keys: recognising, checking, sealing and storing them."""
