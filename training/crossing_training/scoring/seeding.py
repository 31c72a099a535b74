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
    torch = sys.modules.get("torch")
    generators = [] if torch is None else [torch.default_generator, *torch.cuda.default_generators]
    python_state, numpy_state = random.getstate(), np.random.get_state()
    torch_states = [generator.get_state() for generator in generators]
    random.seed(word)
    np.random.seed(word)
    for generator in generators:
        generator.manual_seed(word)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        for generator, state in zip(generators, torch_states, strict=True):
            generator.set_state(state)
