"""`list_rust.py FOLDER…` lists the items in rustdoc's pages, where re-exports are spelled out."""

import html
import re
import sys
from pathlib import Path

# These follow from the compiler's version, and not from ours.
UNSTABLE_TRAITS = re.compile(r"Freeze|UnsafeUnpin|StructuralPartialEq|UnwindSafe|Unpin")
# The features that turn these on are the bindings' own.
PRIVATE_TRAITS = re.compile(r"<UT>|UniFfiTag|JsonSchema|FromWire|Overlay")
PARTS = re.compile(
    r'<pre class="rust item-decl">(?P<item>.*?)</pre>'
    r'|<h3 class="code-header">(?P<impl>.*?)</h3>'
    r'|<h4 class="code-header">(?P<member>.*?)</h4>',
    re.DOTALL,
)


def plain(markup):
    markup = re.sub(r"<summary.*?</summary>", "", markup).replace("<div", " <div")
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
    return text.replace("( ", "(").replace(", )", ")").removesuffix(",")


def lines(page):
    text = re.split(r'id="(?:blanket-implementations)"', page.read_text())[0]
    text = re.sub(r'(?s)id="deref-methods.*?(?=id="trait-implementations")', "", text)
    traits = []
    for part in PARTS.finditer(text):
        found = plain(part[part.lastgroup])
        if part.lastgroup == "item":
            head, _, body = found.partition(" { ")
            yield head
            members = re.findall(r"(?:[^,{(<]|\{.*?\}|\(.*?\)|<.*?>)+", body.removesuffix("}"))
            yield from filter(None, map(str.strip, members))
        elif found.startswith(("pub ", "type Target")):
            yield found
        elif found.startswith("impl") and " for " in found:
            traits.append(found)
    kept = (it for it in traits if not (UNSTABLE_TRAITS.search(it) or PRIVATE_TRAITS.search(it)))
    own = page.stem.split(".")[1]
    yield from (it.removesuffix(f" for {own}") for it in kept)


for folder in map(Path, sys.argv[1:]):
    for link in re.findall(r'href="((?:\w+/)*\w+\.\w+\.html)"', (folder / "all.html").read_text()):
        page = folder / link
        path = "::".join([folder.name, *Path(link).parts[:-1], page.stem.split(".")[1]])
        for line in lines(page):
            print(f"{path}: {line}")
