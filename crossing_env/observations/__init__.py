"""The types of observation. Each is an `Encoder`, listed here."""

from collections.abc import Mapping
from typing import Any

from crossing_env._support import validation as check
from crossing_env.generation.playlist import Playlist
from crossing_env.observations.encoder import Boards, Encoder
from crossing_env.observations.planes import MAX_VIEW, BoardEncoder, LocalEncoder, plane_options
from crossing_env.observations.rgb import RgbEncoder
from crossing_env.observations.state import StateEncoder

__all__ = ["MAX_VIEW", "Boards", "Encoder", "plane_options"]

ENCODERS: Mapping[str, type[Encoder]] = {
    kind.obs_type: kind for kind in (LocalEncoder, BoardEncoder, StateEncoder, RgbEncoder)
}
OBSERVATION_OPTIONS = ("obs_type", "view_radius", "lookahead", "flatten", "dtype")


def make_encoder(options: Mapping[str, Any], playlist: Playlist) -> Encoder:
    """The encoder that a full set of options asks for, on these levels."""
    obs_type = check.choice("obs_type", options["obs_type"], ENCODERS)
    return ENCODERS[obs_type].from_options({**options, **plane_options(options)}, playlist)
