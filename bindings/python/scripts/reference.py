"""`reference.py FOLDER` writes the installed package's API reference. A warning is an error."""

import sys
import warnings
from pathlib import Path

import pdoc
import pdoc.render

import deckwire
from deckwire import _errors, aio

# pdoc lists an imported name only if `__all__` has it, and mypy cannot read a computed one.
vars(deckwire)["__all__"] = [name for name in vars(deckwire) if not name.startswith("_")]
# The exceptions name the package as their module, where pdoc would not find their source.
for name in _errors.__all__:
    vars(_errors)[name].__module__ = _errors.__name__
# pdoc would leave out what a class has from its generated base.
for client in (deckwire.LiveClient, deckwire.Reader, aio.LiveClient, aio.Reader):
    for name, call in vars(client.__base__).items():
        if callable(call) and name not in vars(client):
            setattr(client, name, call)
warnings.simplefilter("error")
pdoc.render.configure(docformat="google", show_source=False)
pdoc.pdoc("deckwire", output_directory=Path(sys.argv[1]))
