"""Reading what people type and save: times, zones, encodings and limits."""
