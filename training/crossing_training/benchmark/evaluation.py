"""The benchmark, as one call."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from crossing_agents.adapters import FAULTS

from crossing_env import Level
from crossing_env._support import validation as check
from crossing_env._support.extras import has_extra
from crossing_training.benchmark.diagnostics import diagnostics_of
from crossing_training.benchmark.exactness import exact_figures
from crossing_training.benchmark.methods import Method, load_methods
from crossing_training.benchmark.results import Benchmark
from crossing_training.reports.progress import progress as show_progress
from crossing_training.scoring.results import Result
from crossing_training.scoring.rollout import (
    PolicyError,
    cause_of,
    check_view,
    observation_of,
    play,
)
from crossing_training.scoring.task import AnyTask, Task, make_task

Name = str | os.PathLike[str] | Level
Wrapper = Callable[[Any], Any]
_EPISODES = 1000
Reporter = Callable[[Benchmark], object]


def evaluate(
    policies: Any,
    envs: Name | Sequence[Name] = "medium",
    *,
    baselines: Any = (),
    episodes: int | None = None,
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
        envs: Ids, short names such as `medium`, Levels, level files or folders, or the
            `module:Name-v0` of a registered `GameEnv`.
        baselines: Further policies, which `wrapper` and the gate of `Benchmark.failures` spare.
        episodes: How many each policy plays, one on each level. The default is 1,000, rounded up
            so that every level of a list counts equally.
        split: `train`, `validation` or `test`, the default.
        seed: Fixes the slips, and the policies' own randomness.
        env_options: Environment options. Observation options are for policies that declare none.
        stochastic: Have networks sample their moves, and not play greedily.
        exact: Add the true chances of each ending, for policies that give action probabilities.
        diagnose: Add the gap to the training levels, and the errors of a policy's values.
        gamma: The discount for `diagnose`, needed where a policy does not record its own.
        wrapper: A function that wraps an SB3 `VecEnv`, or a mapping from policies' names to such.
        env_wrapper: The same for a single Gymnasium environment, and for baselines too. It may
            change the game, so there is then no regret.
        batch_size: The episodes played at once. By default, as many as suit the observation.
        engine: `compiled`, or `model` to play on the rule model itself.
        allow_pickle: Load an SB3 zip or a pickled agent, which can run any code.
        reporters: Functions to call with the finished benchmark.
        progress: Show progress on standard error.

    Returns:
        A result for each policy on each environment. A policy that fails has an `error` there.

    Raises:
        ValueError: Before any play, for a policy, environment or option that cannot be used.
    """
    names: Sequence[Any] = envs if isinstance(envs, list | tuple) else [envs]
    count, even = (_EPISODES, True) if episodes is None else (episodes, False)
    gamma = None if gamma is None else check.number("gamma", gamma, 0, 1)
    entries = []
    for name in names:
        task = make_task(name, env_options, episodes=count, even=even, split=split, seed=seed)
        if isinstance(task, Task):
            task.check_scorable()
        elif exact or diagnose:
            raise ValueError(f"{task.name} has no answer key, which exact and diagnose need")
        methods = load_methods(policies, baselines, task, allow_pickle)
        tested = [method for method in methods if not method.baseline] or methods
        check_view({method.name: method.policies[0] for method in tested}, task)
        for method in methods:
            how: dict[str, Any] = {"stochastic": stochastic, "batch_size": batch_size}
            how["engine"] = engine
            how["wrapper"] = _wrapper_of(method, wrapper, for_all=not method.baseline)
            how["env_wrapper"] = _wrapper_of(method, env_wrapper, for_all=True)
            result = _blank_result(method, task, how)
            if diagnose and gamma is None and not result.wrapped:
                _check_gamma_known(method)
            entries.append((method, result, how))
    if not entries:
        raise ValueError("there is nothing to benchmark: give a policy and an environment")
    for named in (given for given in (wrapper, env_wrapper) if isinstance(given, Mapping)):
        check.known_keys("policy to wrap", named, {method.name: None for method, *_ in entries})

    total = sum(len(method.policies) * result.task.episodes for method, result, _ in entries)
    done = 0
    with show_progress("Playing", total, shown=progress) as advance:

        def report(finished: int) -> None:
            advance(done + finished, f"{result.policy!r} on {result.env!r}")

        for method, result, how in entries:
            try:
                with method.working_folder.entered():
                    for policy in method.policies:
                        result.runs.append(play(policy, result.task, advance=report, **how))
                        done += result.task.episodes
                    _look_closer(method, result, how, exact, diagnose, gamma)
            except PolicyError as error:
                result.runs, result.error = [], str(error)

    benchmark = Benchmark([result for _, result, _ in entries], entries[0][1].task.seed, stochastic)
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
    if not isinstance(result.task, Task):
        return
    try:
        if exact and not result.wrapped:
            result.exact = exact_figures(method.policies, result.task, how["stochastic"])
        if diagnose:
            result.diagnostics = diagnostics_of(
                method.policies, result.runs, result.task, gamma, **how
            )
    except FAULTS as error:
        _warn(f"exact outcomes or diagnostics are missing for {result.policy}: {cause_of(error)}")
        return
    if diagnose and not result.baseline and not any((result.diagnostics or {}).values()):
        _warn(f"{result.policy} has no known values or training, so there is nothing to diagnose")
    if exact and result.exact is None:
        cause = "plays inside a wrapper" if result.wrapped else "gives no action probabilities"
        _warn(f"{result.policy} {cause}, so it has no exact outcomes")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def _check_gamma_known(method: Method) -> None:
    for policy in method.policies:
        if (policy.gives_values or policy.gives_q_values) and policy.gamma is None:
            raise ValueError(
                f"{method.name} does not record the discount that its values assume, so they "
                "cannot be diagnosed: give it with --gamma (gamma=)"
            )


def _blank_result(method: Method, task: AnyTask, how: Mapping[str, Any]) -> Result:
    policies, wrapped = method.policies, bool(how["wrapper"] or how["env_wrapper"])
    observation = observation_of(policies[0], task, method.name)
    for policy in () if wrapped else policies:
        policy.check_unwrapped(task.environment(observation).observation_space, method.name)
    trained = [(policy.trained_on or {}).get("options", {}) for policy in policies]
    splits = [options.get("split") for options in trained if not options.get("levels")]
    if trained_on_split := task.split not in (None, "train") and task.split in splits:
        _warn(f"{method.name} was trained on the {task.split} split, so may have seen these levels")
    return Result(
        method.name,
        task,
        observation,
        baseline=method.baseline,
        privileged=any(policy.privileged for policy in policies),
        trained=any(policy.trained_on is not None for policy in policies),
        curves=method.curves,
        wrapped=wrapped,
        trained_on_split=trained_on_split,
        exact_regret=task.has_answer_key and how["env_wrapper"] is None,
    )


def _compare(benchmark: Benchmark) -> None:
    grouped = any(len(result.runs) > 1 for result in benchmark.results)
    paired = any(len(results) > 1 for results in benchmark.by_environment)
    if (grouped or paired) and has_extra("report"):
        from crossing_training.benchmark.comparisons import across_seeds, paired_differences

        benchmark.comparisons = paired_differences(benchmark.results)
        if grouped:
            benchmark.across_seeds = across_seeds(benchmark.results, benchmark.seed)
