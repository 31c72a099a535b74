"""The game as a gymnax environment, over a pool of levels that are generated and solved first.

It needs the `jax` extra.
"""

from crossing_env._support.extras import require_extra, require_version

require_extra("jax", "crossing_env.jax_env")
require_version("gymnax", (1, 1), "crossing_env.jax_env, whose step gives six values,")

from crossing_env.jax_env.factory import make  # noqa: E402

__all__ = ["make"]
