"""Making a user's policy repeat, though it draws on a global generator."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed Python's, NumPy's and, if it is loaded, torch's generators, and put them back after."""
    word = int(np.random.SeedSequence(seed).generate_state(1)[0])
    generator = getattr(sys.modules.get("torch"), "default_generator", None)
    python_state, numpy_state = random.getstate(), np.random.get_state()
    torch_state = None if generator is None else generator.get_state()
    random.seed(word)
    np.random.seed(word)
    if generator is not None:
        generator.manual_seed(word)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        if generator is not None:
            generator.set_state(torch_state)
