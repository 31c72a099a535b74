import ast
import importlib
import sys

import pytest

from tests.helpers import ROOT, python

PACKAGES = {
    "crossing_env": ROOT,
    "crossing_agents": ROOT / "agents",
    "crossing_training": ROOT / "training",
}
# Lowest first. A folder may import its own files, and only folders of an earlier line.
LAYERS = {
    "crossing_env": [
        *("model _support", "registration levels actions rewards", "kernels", "generation exact"),
        *("views", "observations", "settings", "common", "batch", "env"),
        "outcomes labels jax_env checks",
    ],
    "crossing_agents": [
        "algorithms",
        *("policy cone blueprints", "scripted lookahead blind tabular networks"),
        *("network_policy", "adapters saved", "names"),
    ],
    "crossing_training": [
        *("migrations reports", "scoring", "learners", "benchmark play", "runs"),
        *("diagnosis suite speed", "cli", "__main__"),
    ],
}


def imports_of(package):
    """(module, what it imports) for every import in a package, the lazy ones too."""
    for path in (PACKAGES[package] / package).rglob("*.py"):
        module = path.relative_to(PACKAGES[package]).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((module, [*node.module.split("."), alias.name]) for alias in node.names)


def folder_of(package, name):
    """The folder or file that `from package import name` comes from."""
    home = getattr(getattr(importlib.import_module(package), name, None), "__module__", "")
    return home.split(".")[1] if home.startswith(f"{package}.") else name


@pytest.mark.parametrize("package", PACKAGES)
def test_packages_import_one_way_and_only_kernels_compile(package):
    higher = list(PACKAGES)[list(PACKAGES).index(package) + 1 :]
    for module, target in imports_of(package):
        assert target[0] not in higher, module
        assert target[0] not in ("numba", "llvmlite") or module[1] == "kernels", module


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_go_down_the_layers(package):
    layer = {name: at for at, names in enumerate(LAYERS[package]) for name in names.split()}
    upward = set()
    for module, target in imports_of(package):
        if target[0] == package and module[1] != "__init__" and len(target) > 1:
            own, other = module[1], folder_of(package, target[1])
            if other != own and layer[other] >= layer[own]:
                upward.add((own, other))
    assert upward <= {("levels", "views")}  # A Level's picture in Jupyter.


def test_what_stays_inside_the_environment_and_out_of_it():
    for module, target in imports_of("crossing_env"):
        assert target[0] not in ("torch", "stable_baselines3"), module
        assert target[0] not in ("jax", "gymnax") or module[1] == "jax_env", module
        if module[1] == "model":
            assert target[0] in sys.stdlib_module_names or target[:2] == ["crossing_env", "model"]
    for package in ("crossing_agents", "crossing_training"):
        for module, target in imports_of(package):
            assert target[:2] != ["crossing_env", "kernels"], module


def test_imports_are_lazy():
    code = """
import sys
import crossing_env, crossing_agents, crossing_training
print(sorted({"numba", "torch", "PIL", "rich"} & set(sys.modules)))
crossing_training.evaluate("lookahead-1", "easy", episodes=3)
print(sorted({"torch", "scipy.stats", "matplotlib", "pygame"} & set(sys.modules)))
"""
    assert python(code) == "[]\n[]\n"
