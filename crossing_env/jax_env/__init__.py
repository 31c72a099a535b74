"""The game as a gymnax environment, over a pool of levels that are generated and solved first.

It needs the `jax` extra. See docs/jax.md.
"""

from crossing_env._support.extras import require_extra

require_extra("jax", "crossing_env.jax_env")

from crossing_env.jax_env.factory import make  # noqa: E402

__all__ = ["make"]
