"""Lists what `deckwire` and `deckwire.aio` give their users."""

import dataclasses
import enum
import inspect

import deckwire
import deckwire.aio
import deckwire.testing

PROTOCOLS = {"__init__", "__enter__", "__exit__", "__aenter__", "__aexit__"}


def describe(name, value):
    if isinstance(value, enum.Enum):
        print(f"{name} = {value.value!r}")
    elif inspect.isroutine(value):
        prefix = "async " if inspect.iscoroutinefunction(value) else ""
        print(f"{name}: {prefix}{inspect.signature(value)}".replace("'", ""))
    elif inspect.isclass(value):
        describe_class(name, value)
    else:
        print(name)


def describe_class(name, kind):
    print(f"{name}: class({', '.join(base.__name__ for base in kind.__bases__)})")
    if issubclass(kind, enum.Enum):
        own = {**kind.__members__, **{k: v for k, v in vars(kind).items() if k == "is_known"}}
    else:
        generated = [base for base in kind.__bases__ if base.__name__.endswith("Calls")]
        keys = [key for holder in (kind, *generated) for key in vars(holder)]
        own = {key: getattr(kind, key) for key in keys if key[0] != "_" or key in PROTOCOLS}
    if dataclasses.is_dataclass(kind):
        del own["__init__"]
        for place, field in enumerate(dataclasses.fields(kind)):
            own.pop(field.name, None)
            positional = "" if field.kw_only else f", argument {place}"
            optional = "" if field.default is dataclasses.MISSING else ", optional"
            print(f"{name}.{field.name}: {field.type}{positional}{optional}")
    else:
        own |= dict.fromkeys(key for key in inspect.get_annotations(kind) if key[0] != "_")
    for key, value in own.items():
        describe(f"{name}.{key}", value)


for module in (deckwire, deckwire.aio, deckwire.wire):
    for key, value in vars(module).items():
        if not key.startswith("_") and key != "testing":
            describe(f"{module.__name__}.{key}", value)
for key in deckwire.testing.__all__:
    describe(f"deckwire.testing.{key}", getattr(deckwire.testing, key))
