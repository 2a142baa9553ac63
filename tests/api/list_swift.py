"""`list_swift.py FOLDER` lists the public symbols in the module's symbol graph."""

import json
import sys
from pathlib import Path

graph = json.loads((Path(sys.argv[1]) / "Deckwire.symbols.json").read_text())
own = {
    symbol["identifier"]["precise"]: symbol
    for symbol in graph["symbols"]
    if "SYNTHESIZED" not in symbol["identifier"]["precise"]
}
for symbol in own.values():
    declaration = "".join(part["spelling"] for part in symbol["declarationFragments"])
    print(f"{'.'.join(symbol['pathComponents'])}: {declaration}")

conformances = {}
for link in graph["relationships"]:
    if link["kind"] == "conformsTo" and link["source"] in own and "targetFallback" in link:
        name = ".".join(own[link["source"]]["pathComponents"])
        conformances.setdefault(name, set()).add(link["targetFallback"].split(".")[-1])
for name, protocols in conformances.items():
    print(f"{name}: {' & '.join(sorted(protocols))}")
