"""`python -m tests.load bench` or `soak`. Neither is part of `make test`."""

import os
import sys
from importlib import import_module

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    import_module(f"tests.load.{sys.argv.pop(1)}").main()
