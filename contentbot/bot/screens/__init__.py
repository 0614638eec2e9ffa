"""What each template shows, looked up when the message is sent. Importing this package registers the lookups."""

from importlib import import_module
from pkgutil import walk_packages

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)
