"""Replays as moving pictures: side by side, eased between turns, with the deciding move marked."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from PIL import Image

from crossing_env.views.overlays import Overlays, mark_move
from crossing_env.views.picture import arrange, draw_scene, draw_strip, padded
from crossing_env.views.themes import Theme
from crossing_training.reports.outputs import printable
from crossing_training.scoring.replays import Replay

Frame = tuple[Image.Image, float]
"""A picture, and the seconds to show it for."""

_MOST_ACROSS = 4
_HOLD_SECONDS = 1.2
_MOVING_SHARE = 0.6
_GIF_COLORS = 63


def eased(progress: float) -> float:
    """A start and a stop without a jolt."""
    return progress * progress * (3 - 2 * progress)


@dataclass
class Animation:
    """Replays that play in step. One that ends early stays on its last picture."""

    replays: Sequence[Replay]
    theme: Theme
    cell: int
    frames_per_turn: int = 4
    seconds_per_turn: float = 0.35
    overlays: Overlays = field(default_factory=Overlays)
    captions: bool = True
    shown: slice = field(default_factory=lambda: slice(None))
    """Which moves to show. The ending is shown in any case."""

    def still(self, step: int, progress: float = 1.0) -> Image.Image:
        """The picture once `step` moves are made, or on the way there."""
        boards = [self._board(replay, step, progress) for replay in self.replays]
        return arrange(boards, _MOST_ACROSS, self.cell // 3, self.theme.dark)

    @property
    def length(self) -> int:
        """The moves of the longest replay."""
        return max(len(replay.actions) for replay in self.replays)

    def frames(self) -> Iterator[Frame]:
        """Every picture, in order."""
        steps = range(self.length)[self.shown]
        between = self.seconds_per_turn * _MOVING_SHARE / self.frames_per_turn
        rest = self.seconds_per_turn - between * (self.frames_per_turn - 1)
        pauses = {steps.stop, *(replay.deciding_move for replay in self.replays)}
        for step in range(steps.start, steps.stop + 1):
            for frame in range(1, self.frames_per_turn if step > steps.start else 0):
                yield self.still(step, eased(frame / self.frames_per_turn)), between
            yield self.still(step), _HOLD_SECONDS if step in pauses else rest
        if steps.stop < self.length:
            yield self.still(self.length), _HOLD_SECONDS

    def _board(self, replay: Replay, step: int, progress: float) -> Image.Image:
        theme, cell, last = self.theme, self.cell, len(replay.actions)
        step, progress = (last, 1.0) if step > last else (step, progress)
        before = replay.scenes[max(step - 1, 0)].result
        scene = replace(replay.scenes[step], before=before, progress=progress)
        image = draw_scene(scene, theme, cell)
        replace(self.overlays, view_radius=replay.view_radius).draw(image, scene, theme, cell)
        note = ""
        if progress == 1 and step == replay.deciding_move:
            mark_move(image, scene, theme, cell, replay.better_action, crossed_out=False)
            mark_move(image, scene, theme, cell, replay.actions[step], crossed_out=True)
            note = "deciding move"
        elif progress == 1 and step == last and replay.ending == "time-out":
            note = replay.ending
        if note:
            draw_strip(image, image.height - cell, cell, theme, scene.score, note, theme.light)
        if self.captions:
            image = padded(image, (image.width, image.height + cell), theme.dark)
            draw_strip(image, 0, cell, theme, printable(replay.name), "", theme.light)
        return image


def gif_of(animations: Sequence[Animation]) -> bytes:
    """Animations, one after another, as a looping GIF."""
    samples = [picture for animation in animations for picture in _samples(animation)]
    size = max(picture.width for picture in samples), max(picture.height for picture in samples)
    dark = animations[0].theme.dark
    # One palette for all frames: it stops flicker, and lets unchanged pixels be left out.
    sheet = arrange(samples[:24], 6, 0, dark)
    palette = sheet.quantize(_GIF_COLORS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    pictures, milliseconds = [], []
    for picture, seconds in (frame for animation in animations for frame in animation.frames()):
        pictures.append(
            padded(picture, size, dark).quantize(palette=palette, dither=Image.Dither.NONE)
        )
        milliseconds.append(max(20, round(seconds * 100) * 10))
    content = io.BytesIO()
    pictures[0].save(
        content, "GIF", save_all=True, append_images=pictures[1:], duration=milliseconds, loop=0
    )
    return content.getvalue()


def _samples(animation: Animation) -> list[Image.Image]:
    endings = {len(replay.actions) for replay in animation.replays}
    deciding = {replay.deciding_move or 0 for replay in animation.replays}
    return [animation.still(step) for step in sorted({0, *endings, *deciding})]
