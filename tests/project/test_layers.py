import ast
import sys

import pytest

from tests.helpers import ROOT, python

PACKAGES = {
    "crossing_env": ROOT,
    "crossing_agents": ROOT / "agents",
    "crossing_training": ROOT / "training",
}
LAYERS = [
    {"model"},
    {
        "_callers",
        "_readers",
        "_extras",
        "_files",
        "_lazy",
        "_text_files",
        "_validation",
        "registration",
    },
    {"levels", "actions", "rewards"},
    {"kernels"},
    {"generation", "observations"},
    {"exact"},
    {"views"},
    {"options", "specs", "state", "toy_text"},
    {"env", "batch", "outcomes"},
    {"checks"},
    {"__init__"},
]


def imports_of(package):
    """(module, what it imports) for every import in a package, the lazy ones too."""
    for path in (PACKAGES[package] / package).rglob("*.py"):
        module = path.relative_to(PACKAGES[package]).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((module, [*node.module.split("."), alias.name]) for alias in node.names)


def layer(name):
    return next(index for index, names in enumerate(LAYERS) if name in names)


@pytest.mark.parametrize("package", PACKAGES)
def test_packages_import_one_way_and_only_kernels_compile(package):
    higher = list(PACKAGES)[list(PACKAGES).index(package) + 1 :]
    for module, target in imports_of(package):
        assert target[0] not in higher, module
        assert target[0] not in ("numba", "llvmlite") or module[1] == "kernels", module


def test_the_environments_layers():
    upward = set()
    for module, target in imports_of("crossing_env"):
        assert target[0] not in ("torch", "stable_baselines3"), module
        if module[1] == "model":
            assert target[0] in sys.stdlib_module_names or target[:2] == ["crossing_env", "model"]
        if target[0] == "crossing_env" and module[1] != "__init__":
            name = "env" if target[1] == "CrossingEnv" else target[1]
            if layer(name) > layer(module[1]):
                upward.add((module[1], name))
    assert upward == {("levels", "views")}  # A Level's picture in Jupyter.


def test_imports_are_lazy():
    code = """
import sys
import crossing_env, crossing_agents, crossing_training
print(sorted({"numba", "torch", "PIL", "rich"} & set(sys.modules)))
crossing_training.evaluate("lookahead-1", "easy", episodes=3)
print(sorted({"torch", "scipy.stats", "matplotlib", "pygame"} & set(sys.modules)))
"""
    assert python(code) == "[]\n[]\n"
