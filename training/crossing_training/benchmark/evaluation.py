"""The benchmark, as one call."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from crossing_agents.adapters import FAULTS
from crossing_agents.policy import observation_part

from crossing_env import Level
from crossing_env._support import validation as check
from crossing_env._support.extras import has_extra
from crossing_training.benchmark.diagnostics import diagnose as diagnose_network
from crossing_training.benchmark.exactness import exact_figures
from crossing_training.benchmark.methods import Method, load_methods
from crossing_training.benchmark.results import Benchmark
from crossing_training.reports.progress import progress as show_progress
from crossing_training.scoring.results import Result
from crossing_training.scoring.rollout import PolicyError, cause_of, observation_of, play
from crossing_training.scoring.task import Task

Name = str | os.PathLike[str] | Level
Wrapper = Callable[[Any], Any]
Reporter = Callable[[Benchmark], object]


def evaluate(
    policies: Any,
    envs: Name | Sequence[Name] = "medium",
    *,
    baselines: Any = (),
    episodes: int = 1000,
    split: str | None = None,
    seed: int = 0,
    env_options: Mapping[str, Any] | None = None,
    stochastic: bool = False,
    exact: bool = False,
    diagnose: bool = False,
    gamma: float | None = None,
    wrapper: Wrapper | Mapping[str, Wrapper] | None = None,
    env_wrapper: Wrapper | Mapping[str, Wrapper] | None = None,
    batch_size: int | None = None,
    engine: str = "compiled",
    allow_pickle: bool = False,
    reporters: Iterable[Reporter] = (),
    progress: bool = False,
) -> Benchmark:
    """Play every policy on the same levels of each environment, as `crossing bench` does.

    >>> benchmark = evaluate(["lookahead-3"], "easy", baselines=["random"], episodes=200)
    >>> [result.figures["win_rate"] > 0.9 for result in benchmark.results]
    [True, False]

    Args:
        policies: One policy, a list, or a mapping from a name to a policy or to a list of one
            method's seeds. A policy is anything that `crossing_agents.load_policy` takes, or a
            sweep folder.
        envs: Ids, short names such as `medium`, Levels, or level files or folders.
        baselines: Further policies, which `wrapper` and the gate of `Benchmark.failures` spare.
        episodes: How many each policy plays, one on each level.
        split: `train`, `validation` or `test`, the default.
        seed: Fixes the slips, and the policies' own randomness.
        env_options: Environment options. A policy's own observation options come first.
        stochastic: Have networks sample their moves, and not play greedily.
        exact: Add the true chances of each ending, for policies that give action probabilities.
        diagnose: Add the gap to the training levels, and the errors of a policy's values.
        gamma: The discount for `diagnose`, where a policy does not say its own.
        wrapper: A function that wraps an SB3 `VecEnv`, or a mapping from policies' names to such.
        env_wrapper: The same for a single Gymnasium environment, and for baselines too. It may
            change the game, so there is then no regret.
        batch_size: The episodes played at once. By default, as many as suit the observation.
        engine: `compiled`, or `model` to play on the rule model itself.
        allow_pickle: Load a bare SB3 zip, which can run any code in it.
        reporters: Functions to call with the finished benchmark.
        progress: Show progress on standard error.

    Returns:
        A result for each policy on each environment. A policy that fails has an `error` there.

    Raises:
        ValueError: Before any play, for a policy, environment or option that cannot be used.
    """
    names: Sequence[Any] = envs if isinstance(envs, list | tuple) else [envs]
    tasks = [Task(name, env_options, episodes=episodes, split=split, seed=seed) for name in names]
    for task in tasks:
        task.settings.warn_of_unwinnable_levels()
        task.check_scorable()
    entries = [
        (method, _blank_result(method, task))
        for task in tasks
        for method in load_methods(policies, baselines, task, allow_pickle)
    ]
    if not entries:
        raise ValueError("there is nothing to benchmark: give a policy and an environment")

    _warn_of_unused_options([result for _, result in entries], env_options or {})
    for named in (one for one in (wrapper, env_wrapper) if isinstance(one, Mapping)):
        check.known_keys("policy to wrap", named, {method.name: None for method, _ in entries})
    gamma = None if gamma is None else check.number("gamma", gamma, 0, 1)
    total, done = sum(len(one.policies) for one, _ in entries) * episodes, 0
    with show_progress("Playing", total, shown=progress) as advance:

        def report(finished: int) -> None:
            advance(done + len(result.runs) * episodes + finished, note)

        for method, result in entries:
            how: dict[str, Any] = {"stochastic": stochastic, "batch_size": batch_size}
            how["engine"] = engine
            how["wrapper"] = _wrapper_of(method, wrapper, for_all=not method.baseline)
            how["env_wrapper"] = _wrapper_of(method, env_wrapper, for_all=True)
            task, note = result.task, f"{result.policy!r} on {result.env!r}"
            result.exact_regret = how["env_wrapper"] is None
            result.wrapped = how["wrapper"] is not None or not result.exact_regret
            _warn_of_unfair_play(method, result)
            try:
                with method.working_folder.entered():
                    for policy in method.policies:
                        result.runs.append(play(policy, task, advance=report, **how))
                    _look_closer(method, result, how, exact, diagnose, gamma)
            except PolicyError as error:
                result.runs, result.error = [], str(error)
            done += len(method.policies) * episodes

    benchmark = Benchmark([result for _, result in entries], tasks[0].seed, stochastic)
    _compare(benchmark)
    for reporter in reporters:
        reporter(benchmark)
    return benchmark


def _wrapper_of(method: Method, given: Any, for_all: bool) -> Any:
    return given.get(method.name) if isinstance(given, Mapping) else given if for_all else None


def _look_closer(
    method: Method, result: Result, how: dict[str, Any], exact: bool, diagnose: bool, gamma: Any
) -> None:
    """Add what was asked for beyond the episodes. If that fails, the episodes still stand."""
    try:
        if exact and not result.wrapped:
            result.exact = exact_figures(method.policies, result.task, how["stochastic"])
        if diagnose:
            result.diagnostics = diagnose_network(
                method.policies, result.runs, result.task, gamma, **how
            )
    except FAULTS as error:
        _warn(f"exact figures or diagnostics are missing for {result.policy}: {cause_of(error)}")
        return
    if diagnose and not result.baseline:
        parts = result.diagnostics or {}
        if not parts:
            _warn(f"{result.policy} has no values or q_values, so there is nothing to diagnose")
        elif not any(parts.values()):
            _warn(f"{result.policy} has no diagnostics: its training and values are unknown")
    if exact and result.exact is None:
        cause = "plays inside a wrapper" if result.wrapped else "gives no action probabilities"
        _warn(f"{result.policy} {cause}, so no exact figures")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def _warn_of_unfair_play(method: Method, result: Result) -> None:
    name, task = method.name, result.task
    views = {str(observation_of(policy, task)) for policy in method.policies}
    lengths = {curve[-1][0] for curve in method.curves}
    unlike = {
        "their observations": len(views) > 1,
        "their training steps": len(lengths) > 1,
        f"their settings:{';'.join(method.settings)}": len(method.settings) > 1,
    }
    for what in [what for what, differs in unlike.items() if differs][:1]:
        _warn(f"{name} is taken as seeds of one method, but they differ in {what}")
    if not result.wrapped and any(one.needs_wrapper for one in method.policies):
        _warn(f"{name} learned inside VecNormalize, but plays without: give it that wrapper")
    if result.trained_on_split:
        _warn(f"{name} was trained on the {task.split} split, so may have seen these")


def _warn_of_unused_options(results: Sequence[Result], options: Mapping[str, Any]) -> None:
    for name, value in observation_part(options).items():
        if value is not None and all(result.observation.get(name) != value for result in results):
            _warn(f"no policy plays with {name}={value!r}: what a policy declares comes first")


def _blank_result(method: Method, task: Task) -> Result:
    try:
        observations = [observation_of(policy, task) for policy in method.policies]
    except ValueError as error:
        raise ValueError(f"{method.name} cannot play {task.name}: {error}") from None
    trained = [(one.trained_on or {}).get("options", {}) for one in method.policies]
    splits = [options.get("split") for options in trained if not options.get("levels")]
    return Result(
        method.name,
        task,
        observations[0],
        baseline=method.baseline,
        privileged=any(policy.privileged for policy in method.policies),
        trained=any(policy.trained_on is not None for policy in method.policies),
        curves=method.curves,
        trained_on_split=task.split not in (None, "train") and task.split in splits,
    )


def _compare(benchmark: Benchmark) -> None:
    grouped = any(len(result.runs) > 1 for result in benchmark.results)
    paired = any(len(results) > 1 for results in benchmark.by_environment)
    if (grouped or paired) and has_extra("report"):
        from crossing_training.benchmark.comparisons import across_seeds, paired_differences

        benchmark.comparisons = paired_differences(benchmark.results)
        if grouped:
            benchmark.across_seeds = across_seeds(benchmark.results, benchmark.seed)
