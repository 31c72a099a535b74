"""Every option of the environments, with its type and its default."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypedDict, TypeVar

from crossing_env.generation.presets import PresetLike
from crossing_env.levels.files import LevelsLike
from crossing_env.rewards import RewardsLike
from crossing_env.views.themes import ThemeLike

Function = TypeVar("Function", bound=Callable[..., Any])


class EnvOptions(TypedDict, total=False):
    """docs/environments.md describes each. The annotation's second part is the default."""

    preset: Annotated[PresetLike | None, None]
    split: Annotated[str, "train"]
    start_level: Annotated[int, 0]
    num_levels: Annotated[int | None, None]
    level_order: Annotated[str, "random"]
    levels: Annotated[LevelsLike | None, None]
    obs_type: Annotated[str, "local"]
    view_radius: Annotated[int, 3]
    lookahead: Annotated[int | None, None]
    flatten: Annotated[bool, True]
    dtype: Annotated[Any, "int8"]
    rewards: Annotated[RewardsLike, "progress"]
    slip: Annotated[float, 0.0]
    max_steps: Annotated[int | None, None]
    report_regret: Annotated[bool, False]
    engine: Annotated[str, "model"]
    theme: Annotated[ThemeLike, "color"]
    base_preset: Annotated[str, "medium"]


DEFAULTS: Mapping[str, Any] = {"render_mode": None} | {
    name: hint.__metadata__[0] for name, hint in EnvOptions.__annotations__.items()
}


def spells_out_options(function: Function) -> Function:
    """Show each option in place of `**options`, in `help`, Jupyter and the API reference."""
    signature = inspect.signature(function)
    own = [one for name, one in signature.parameters.items() if name not in ("options", "_parsed")]
    spelled = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in DEFAULTS.items()
        if name not in signature.parameters
    ]
    vars(function)["__signature__"] = signature.replace(parameters=own + spelled)
    return function
