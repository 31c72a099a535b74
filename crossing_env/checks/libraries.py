"""Gymnasium's checker, and how to read the verdict of a library's checker or a user's check."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from traceback import extract_tb
from typing import Any

import gymnasium
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from crossing_env.checks.exploration import is_ours

MakeEnv = Callable[[], gymnasium.Env[Any, Any]]
Check = Callable[[MakeEnv], None]

# Where a library's checker stops at a correct environment.
_LIMITS = {
    "gymnasium": "info are not equivalent|truncates after 1 step",
    "sb3": "not supported|must be an? (float|boolean|int|numpy array)|finite lower|cannot pickle",
}
_NOT_REPEATED = "non-deterministic|Deterministic step|not properly been updated"
_ADVICE = "infinity|image|recommend|unconventional shape|info are not equal|not having a spec"


class WarnedError(AssertionError):
    """A library's checker found no fault, but warned."""


@contextmanager
def strictly() -> Iterator[None]:
    """Raise an AssertionError after any warning, and hide what `human` rendering prints."""
    quiet = io.StringIO()
    with (
        warnings.catch_warnings(record=True) as caught,
        redirect_stdout(quiet),
        redirect_stderr(quiet),
    ):
        warnings.simplefilter("always")
        # These two describe what the user chose to check, and are no faults.
        warnings.filterwarnings("ignore", "(?s).*different from the unwrapped version")
        warnings.filterwarnings("ignore", "some levels cannot be won")
        try:
            yield
        except Exception as error:
            error.add_note(" ".join(str(warning.message) for warning in caught))
            raise
    if caught:
        said = dict.fromkeys(_plain(warning.message) for warning in caught)
        raise WarnedError("it warned: " + "\n".join(said))


def check_gymnasium(make_env: MakeEnv) -> None:
    """Gymnasium's `check_env` on what `make_env` makes, with any warning counted as a fault."""
    with closing(make_env()) as env, strictly():
        while isinstance(env, OrderEnforcing | PassiveEnvChecker):
            env = env.env
        env.action_space.seed(0)
        # Those two parts remake it from its spec, which few wrappers support, and open windows.
        remade = env is env.unwrapped and is_ours(env)
        check_env(env, skip_render_check=not remade, skip_close_check=not remade)


def check_name(check: Check) -> str:
    return str(getattr(check, "__name__", "extra")).removeprefix("check_")


def verdict(
    names: dict[str, Any], name: str, check: Check, strict: bool, may_raise: bool, drifts: bool
) -> tuple[str | None, bool, str]:
    """A check's fault, whether it was skipped, and a note.

    With `strict`, a warning that is more than advice is a fault. With `may_raise`, the environment
    is known to refuse some actions, and with `drifts`, to change over episodes by design.
    """
    try:
        check(names["make_env"])
    except WarnedError as warned:
        is_advice = all(re.search(_ADVICE, line) for line in str(warned).splitlines())
        return (
            (_plain(warned), False, "")
            if strict and not is_advice
            else (None, False, _plain(warned))
        )
    except (Exception, SystemExit) as error:
        kind = (
            "" if isinstance(error, AssertionError) and str(error) else f"{type(error).__name__}: "
        )
        said = kind + _plain(error)
        if name in _LIMITS:
            limits = _LIMITS[name] + (f"|{_NOT_REPEATED}" if drifts else "")
            refused = (
                may_raise and "env_checker" not in extract_tb(error.__traceback__)[-1].filename
            )
            if refused or re.search(limits, " ".join([said, *getattr(error, "__notes__", ())])):
                return (
                    None,
                    True,
                    f"its checker cannot judge this environment, and stopped at: {said}",
                )
        return said, False, ""
    return None, False, ""


def _plain(message: object) -> str:
    return " ".join(re.sub(r"\x1b\[[0-9;]*m|WARN: ", "", str(message)).split())
