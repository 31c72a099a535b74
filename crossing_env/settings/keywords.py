"""Every option of the environments, with its type, its default and its meaning."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypedDict, TypeVar, get_type_hints

from crossing_env.generation.presets import PresetLike
from crossing_env.levels.files import LevelsLike
from crossing_env.rewards import RewardsLike
from crossing_env.views.themes import ThemeLike

Maker = TypeVar("Maker", bound=Callable[..., Any])

_MEANINGS = """
Keyword Args:
    preset: A preset's name, or a mapping that overrides fields of the id's preset, which
        docs/levels.md#presets lists. None is the id's own.
    split: `train`, `validation` or `test`. No generated level is in two of them.
    start_level: The first level number of the range that is played.
    num_levels: How many level numbers the range holds. None is unlimited. Unlike in Procgen, 0
        is an error.
    level_order: `random`, or `sequential` to play the range in order and then start again. A
        batch of n shares a sequence out: environment i plays levels i, i + n, and so on.
    levels: Your own levels in place of generated ones: a `Level`, its text, a file, a folder, or
        a list of these. See docs/levels.md#writing-a-level.
    obs_type: `local` for planes around the player, `board` for planes of the whole board, `state`
        for one `Discrete` number on a single level, or `rgb` for an 84 x 84 x 3 uint8 picture.
    view_radius: How many cells a `local` observation shows each way from the player, up to 31.
    lookahead: How many turns of coming traffic are shown, up to 31. None is 3 for `local`, and
        for `board` enough to make it fully observed.
    flatten: False keeps the planes' axes as (plane, row, column).
    dtype: The planes' type. None is `float32`, and `int8` takes a quarter of the memory.
    rewards: `progress`, `sparse` (1 for a win, and nothing else), or a mapping that overrides
        the id's `win`, `crash`, `step` and `progress`. See docs/environments.md#rewards.
    slip: The chance that an action is replaced by one drawn uniformly from all four.
    max_steps: The steps after which an episode is truncated. None is 8 times the goal row.
    report_regret: True adds the best return and the regret to info. See
        docs/curricula.md#true-regret.
    engine: `model` plays a single environment by the plain Python rules. `compiled` plays the
        same episodes on the batch's kernel, which is much faster. A batch is always compiled.
    render_mode: `ansi`, `rgb_array`, `human` or None. See docs/pictures.md#render-modes.
    theme: `color`, `mono`, `low-contrast`, or a mapping or TOML file of colours.
    base_preset: The preset that a `preset` mapping overrides. An id sets it.
"""


class EnvOptions(TypedDict, total=False):
    """The second part of each annotation is the default."""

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
    dtype: Annotated[Any, None]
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


def spells_out_options(maker: Maker) -> Maker:
    """Show and explain each option in place of `**options`, in `help` and the API reference."""
    function = vars(maker).get("__init__", maker)
    signature = inspect.signature(function)
    own = [
        value for name, value in signature.parameters.items() if name not in ("options", "_parsed")
    ]
    types = {"render_mode": str | None} | get_type_hints(EnvOptions)
    spelled = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=value, annotation=types[name]
        )
        for name, value in DEFAULTS.items()
        if name not in signature.parameters
    ]
    vars(function)["__signature__"] = signature.replace(parameters=own + spelled)
    maker.__doc__ = f"{inspect.getdoc(maker)}\n{_MEANINGS}"
    return maker
