"""How public_surface.json records a call, and what counts as compatible with a record."""

import dataclasses
import inspect


def parameters(function):
    """`name=default` for each parameter, with a star before those that are keyword-only."""
    return [
        "*" * (one.kind is one.KEYWORD_ONLY) + str(one.replace(annotation=one.empty))
        for one in inspect.signature(function).parameters.values()
    ]


def members(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("crossing_")]
    if any("__init__" in vars(base) for base in own):
        yield "", parameters(kind)
    fields = (
        [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    for name in {*fields, *(name for base in own for name in vars(base))}:
        if not name.startswith("_"):
            value = getattr(kind, name, None)
            yield (
                f".{name}",
                parameters(value) if inspect.isroutine(value) and callable(value) else [],
            )


def still_takes(recorded, now):
    """Whether every call that fitted the recorded parameters means the same under these."""
    in_order = [one for one in recorded if not one.startswith("*")]
    optional = all("=" in one or one.startswith(("*args", "**")) for one in {*now} - {*recorded})
    # What `**options` took may since have been spelled out, and each option has its own record.
    kept = all(one in now or one[1:] in now or one == "**options" for one in recorded)
    return now[: len(in_order)] == in_order and kept and (optional or not recorded)
