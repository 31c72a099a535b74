"""`help()` and the API reference explain the arguments of every public function and class."""

import dataclasses
import importlib
import inspect
import re

import pytest
from sphinx.pycode import ModuleAnalyzer

from scripts.manual import MODULES

FEW = 3


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("crossing_")


def documenters(value):
    """Whatever holds the docstrings that explain a function or a class."""
    if not inspect.isclass(value):
        return [value]
    return [owner for owner in (*value.__mro__, value.__init__) if is_ours(owner)]


def fields_with_docstrings(kind):
    found = ModuleAnalyzer.for_module(kind.__module__).find_attr_docs()
    return [field for owner, field in found if owner == kind.__name__]


def unexplained(value):
    """The arguments that have no entry under `Args:` or the like, and do not stand in backticks.

    A dataclass's field may have a docstring of its own, and a sentence will do for a few arguments.
    """
    explained = []
    if inspect.isclass(value):
        if not is_ours(value.__init__):
            return []
        explained = fields_with_docstrings(value) if dataclasses.is_dataclass(value) else []
    text = "\n".join(inspect.cleandoc(owner.__doc__ or "") for owner in documenters(value))
    names = [name for name in inspect.signature(value).parameters if not name.startswith("_")]
    explained += re.findall(r"^    ([\w*, ]+):\s", text, re.M) + re.findall(r"`\**(\w+).*?`", text)
    if len(names) <= FEW:
        explained += [name for name in names if name.replace("_", " ") in text.lower()]
    return [name for name in names if name not in re.findall(r"\w+", " ".join(explained))]


def shared_entries(value):
    """The entries, such as `env_id, n_envs:`, that give several arguments one description."""
    text = "\n".join(inspect.cleandoc(owner.__doc__ or "") for owner in documenters(value))
    return re.findall(r"^    (\**\w+(?:, \**\w+)+):\s", text, re.M)


def test_two_arguments_that_share_a_sentence_are_found():
    def make(env_id, n_envs, seed):
        """Make environments.

        Args:
            env_id, n_envs: Which, and how many.
            seed: Fixes levels, slip: all that is random.
        """

    assert shared_entries(make) == ["env_id, n_envs"]


def test_an_argument_that_is_only_brushed_is_found():
    def play(level, seed, steps, slip):
        """Play a level for `steps`.

        Args:
            seed: Fixes the slip.
        """

    assert unexplained(play) == ["level", "slip"]


@pytest.mark.parametrize("path", MODULES)
def test_every_public_argument_is_explained(path):
    if path.endswith("jax_env"):
        pytest.importorskip("gymnax")
    module = importlib.import_module(path)
    values = {name: getattr(module, name) for name in module.__all__}
    values = {name: value for name, value in values.items() if callable(value)}
    assert not {name: found for name, value in values.items() if (found := unexplained(value))}
    assert not {name: found for name, value in values.items() if (found := shared_entries(value))}
