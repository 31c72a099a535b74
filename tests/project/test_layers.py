"""What import-linter cannot see. The layers themselves are in pyproject.toml."""

import sys

import grimp

from tests.helpers import python


def test_the_rule_model_needs_only_the_standard_library():
    graph = grimp.build_graph("crossing_env", include_external_packages=True, cache_dir=None)
    model = graph.find_descendants("crossing_env.model")
    imported = {
        name for module in model for name in graph.find_modules_directly_imported_by(module)
    }
    assert imported - model - sys.stdlib_module_names == set()
    assert "dataclasses" in imported


def test_imports_are_lazy():
    code = """
import sys
import crossing_env, crossing_agents, crossing_training
print(sorted({"numba", "torch", "PIL", "rich"} & set(sys.modules)))
crossing_training.evaluate("lookahead-1", "easy", episodes=3)
print(sorted({"torch", "scipy.stats", "matplotlib", "pygame"} & set(sys.modules)))
"""
    assert python(code) == "[]\n[]\n"
