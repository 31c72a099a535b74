"""`crossing check`: every check, over environments and options. SB3's is here: it loads torch."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from textwrap import indent
from typing import Any

import gymnasium

from crossing_env import ENV_IDS
from crossing_env._support.extras import is_installed, require_extra
from crossing_env.checks import CheckResult
from crossing_env.checks.libraries import MakeEnv, strictly
from crossing_env.checks.runner import checker
from crossing_env.checks.traits import id_source
from crossing_env.registration import resolve_id
from crossing_training.reports.console import print_grid
from crossing_training.reports.outputs import check_outputs, printable, write_output, write_reports
from crossing_training.reports.progress import progress

_VARIATIONS: tuple[dict[str, Any], ...] = (
    {},
    {"obs_type": "local", "flatten": False, "slip": 0.2},
    {"obs_type": "board", "max_steps": 6},
    {"obs_type": "state", "num_levels": 1},
    {"obs_type": "rgb"},
    {"engine": "compiled", "slip": 0.2},
)
_VARIATION_STEPS = 300
_COLUMNS = ("gymnasium", "sb3", "determinism", "copies", "fresh_arrays", "masks", "batch")


@dataclass
class _Case:
    name: str
    label: str
    source: str  # Lines that define `make_env`, and perhaps `make_batch`.
    ours: bool = False
    steps: int | None = None
    results: list[CheckResult] = field(default_factory=list)


def check_sb3(make_env: MakeEnv) -> None:
    """SB3's `check_env` on what `make_env` makes, with any warning counted as a fault."""
    require_extra("train", "SB3's checker", only="stable_baselines3")
    from stable_baselines3.common.env_checker import check_env

    with closing(make_env()) as env, strictly():
        env.action_space.seed(0)
        check_env(env)


def check_environments(
    names: Sequence[str],
    options: Mapping[str, Any],
    wrapper: str | None,
    time_limit: float,
    json_file: str | None,
    overwrite: bool,
) -> bool:
    """Print each check's result. Returns whether all passed."""
    check_outputs(json_file, overwrite=overwrite, inputs=[names, options, wrapper])
    cases = [case for name in names or ENV_IDS for case in _cases(name, options, wrapper)]
    extra = [check_sb3] if is_installed("stable_baselines3") else []
    mistakes = []
    with checker(time_limit) as check, progress("Checking", len(cases)) as advance:
        for done, case in enumerate(cases, 1):
            try:
                case.results = check(case.source, {}, extra, case.steps, reuse=case.ours)
            except ValueError as error:  # The other environments' results are still worth having.
                mistakes.append(f"cannot make {case.name}: {error}")
            advance(done, "")
    if checked := [case for case in cases if case.results]:
        write_reports({_write_json: json_file}, checked, _show, overwrite)
    if mistakes:
        raise ValueError(mistakes[0])
    return all(result.passed for case in cases for result in case.results)


def _cases(name: str, options: Mapping[str, Any], wrapper: str | None) -> Iterator[_Case]:
    if _is_outside(name):
        label = " ".join(f"{key}={value}" for key, value in options.items())
        cases = [_Case(name, label, _outside_source(name, dict(options)))]
    else:
        cases = list(_our_cases(name, options, vary=wrapper is None))
    for case in cases:
        if wrapper is not None:  # A batch has no single environments to wrap.
            inner = _without_batch(case.source).replace("make_env = ", "make_inner = ")
            made = "make_env = lambda **options: wrap(make_inner(**options))"
            case.source = f"{inner}\n{_import_source(wrapper, 'wrap')}\n{made}"
        yield case


def _is_outside(name: str) -> bool:
    with suppress(ValueError):
        return not resolve_id(name)
    is_id = any(name == spec.name for spec in gymnasium.registry.values())
    return bool(is_id or re.search(r":|-v\d+$", name)) and not Path(name).exists()


def _outside_source(name: str, options: dict[str, Any]) -> str:
    module, _, inside = name.rpartition(":")
    if module and _is_attribute(inside):
        return f"{_import_source(name, 'make')}\nmake_env = partial(make, **{options!r})"
    module, path_line = _findable(module)
    return path_line + id_source(f"{module}:{inside}".lstrip(":"), options)


def _import_source(name: str, variable: str) -> str:
    """Lines that give `module:name` or `file.py:name` to a variable."""
    module, _, inside = name.rpartition(":")
    if not (module and _is_attribute(inside)):
        raise ValueError(f"expected module:name or file.py:name, not {name!r}")
    module, path_line = _findable(module)
    return f"{path_line}{variable} = importlib.import_module({module!r}).{inside}"


def _findable(module: str) -> tuple[str, str]:
    """The name to import, and a line that puts a user's own file or module on the path."""
    folders = [str(Path.cwd())]
    if module.endswith(".py"):
        if not (path := Path(module).expanduser().resolve()).is_file():
            raise ValueError(f"there is no file {module}")
        module, folders = path.stem, [*dict.fromkeys([str(path.parent), *folders])]
    elif not (module and PathFinder.find_spec(module.partition(".")[0], folders)):
        return module, ""
    return module, f"sys.path[:0] = {folders!r}\n"


def _is_attribute(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _without_batch(source: str) -> str:
    return source.partition("\nmake_batch = ")[0]


def _our_cases(name: str, options: Mapping[str, Any], vary: bool) -> Iterator[_Case]:
    # These load the compiler, which no outside environment needs.
    from crossing_env.observations import OBSERVATION_OPTIONS
    from crossing_env.settings import Settings
    from crossing_training.scoring.environments import full_options, named_environment

    env_id, given = named_environment(name, options)
    Settings.parse(full_options(env_id, given)).warn_of_unwinnable_levels()
    if isinstance(given.get("levels"), str):  # A wrapper may change the working folder.
        given["levels"] = str(Path(given["levels"]).expanduser().absolute())
    # A wrapper, or a user's own observation options, suit only what they were written for.
    for variation in _VARIATIONS if vary and not options.keys() & OBSERVATION_OPTIONS else [{}]:
        try:
            Settings.parse(full_options(env_id, variation, given))
        except ValueError:  # Levels of mixed sizes have no `board`, and a long period no `state`.
            continue
        label = " ".join(f"{key}={value}" for key, value in {**variation, **options}.items())
        source = id_source(f"crossing_env:{env_id}", {**variation, **given})
        if given.get("level_order") == "sequential":  # A batch deals such a range its own way.
            source = _without_batch(source)
        label = label.replace("obs_type=", "") or "defaults"
        yield _Case(name, label, source, True, _VARIATION_STEPS if vary else None)


def _show(cases: list[_Case]) -> None:
    if ours := [case for case in cases if case.ours]:
        _show_grid(ours)
    for case in (case for case in cases if not case.ours):
        rows = [[x.name, _mark([x]), f"{x.steps:,}" if x.steps else ""] for x in case.results]
        notes = [printable(f"{x.name}: {x.note}") for x in case.results if x.note]
        title = printable(f"{case.name} {case.label}".strip())
        print_grid(title, ["check", "result", "steps"], rows, notes, text_columns=2)
    if not is_installed("stable_baselines3"):
        print("SB3's checker did not run: it needs the train extra.")
    ran = [(case, result) for case in cases for result in case.results if not result.skipped]
    failed = [(case, result) for case, result in ran if not result.passed]
    for case, result in failed:
        text = (
            f"{case.name}{f' ({case.label})' if case.label else ''}, {result.name}: {result.fault}"
        )
        if result.reproduction:
            text += f"\nTo reproduce it:\n\n{indent(result.reproduction, '    ')}"
        print(*map(printable, text.split("\n")), sep="\n")
    print(f"{len(ran) - len(failed)} checks passed, {len(failed)} failed.")


def _show_grid(cases: list[_Case]) -> None:
    """A row for each of our own environments. The checks that concern them least share a column."""
    rows = []
    for case in cases:
        marks = {result.name: _mark([result]) for result in case.results}
        others = _mark([result for result in case.results if result.name not in _COLUMNS])
        cells = [marks.get(name, "skipped") for name in _COLUMNS]
        rows.append([printable(case.name), printable(case.label), *cells, others])
    headings = ["environment", "options", *(name.replace("_", " ") for name in _COLUMNS), "others"]
    print_grid("Conformance", headings, rows, text_columns=2)


def _mark(results: list[CheckResult]) -> str:
    if all(result.skipped for result in results):
        return "skipped"
    return "ok" if all(result.passed for result in results) else "FAIL"


def _write_json(cases: list[_Case], path: str, overwrite: bool) -> None:
    environments = [
        {
            "environment": case.name,
            "options": case.label,
            "passed": all(result.passed for result in case.results),
            "checks": [asdict(result) | {"passed": result.passed} for result in case.results],
        }
        for case in cases
    ]
    report = {
        "passed": all(entry["passed"] for entry in environments),
        "environments": environments,
    }
    write_output(path, json.dumps(report, indent=2) + "\n", overwrite)
