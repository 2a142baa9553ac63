"""JSON that costs far more to parse than to send."""

HUGE = 4 << 30


def costly(size):
    """Values of just under `size` bytes, by name."""
    size -= 256
    bush = "[" * 100 + "]" * 100
    return {
        "deep lists": "[" * (size // 2) + "]" * (size // 2),
        "deep objects": '{"a":' * (size // 6) + "0" + "}" * (size // 6),
        "wide": "[" + ",".join(["{}"] * (size // 3)) + "]",
        "bushy": "[" + ",".join([bush] * (size // 201)) + "]",
    }


def just_allowed():
    """The costliest values that have fewer than the 250,000 that are refused at once."""
    values = costly(490_000) | {"wide": costly(370_000)["wide"]}
    return {f"small {name}": value for name, value in values.items()}
