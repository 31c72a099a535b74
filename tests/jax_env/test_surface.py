"""The JAX environment's part of public_surface.json. Only its own venv can import it."""

import json

from crossing_env import jax_env
from tests.helpers import DATA
from tests.project.signatures import members, parameters, still_takes

PREFIX = "crossing_env.jax_env"


def surface():
    found = {f"{PREFIX}.{name}": parameters(getattr(jax_env, name)) for name in jax_env.__all__}
    env, params = jax_env.make("easy", num_levels=2)
    for label, value in (("env", env), ("params", params)):
        found |= {f"{PREFIX} {label}{name}": one for name, one in members(type(value)) if name}
    return found


def test_everything_is_recorded_and_still_compatible():
    recorded, found = json.loads((DATA / "public_surface.json").read_text()), surface()
    recorded = {name: entry for name, entry in recorded.items() if name.startswith(PREFIX)}
    assert recorded.keys() == found.keys()
    assert [name for name, entry in recorded.items() if not still_takes(entry, found[name])] == []
