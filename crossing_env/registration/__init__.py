"""The environment ids. Importing this registers them all with Gymnasium."""

from crossing_env.registration.ids import ENV_IDS, id_options, resolve_id, short_name
from crossing_env.registration.probes import PROBE_IDS
from crossing_env.registration.suite import SUITE_IDS

__all__ = ["ENV_IDS", "PROBE_IDS", "SUITE_IDS", "id_options", "resolve_id", "short_name"]
