"""The language models, behind one `Model`."""
