"""What can be laid over a scene's picture to explain it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from crossing_env._support import validation as check
from crossing_env.actions import DIRECTIONS
from crossing_env.exact import moves
from crossing_env.model import DIRECTION_CHANGES
from crossing_env.rewards import Rewards
from crossing_env.views import sprites
from crossing_env.views.picture import centre, draw_player
from crossing_env.views.scene import Scene
from crossing_env.views.themes import Theme, rgb

OVERLAYS = ("view", "path", "next", "values")


@dataclass(frozen=True)
class Overlays:
    """Which overlays to draw, and the settings that `view` and `values` describe."""

    names: Collection[str] = ()
    view_radius: int | None = 3
    """None for a policy that sees the whole board."""
    rewards: Rewards = Rewards()  # noqa: RUF009 - it is frozen
    slip: float = 0.0

    def __post_init__(self) -> None:
        check.known_keys("overlay", self.names, OVERLAYS)

    def draw(self, image: Image.Image, scene: Scene, theme: Theme, cell: int) -> None:
        """Lay them over the scene's picture. Between turns, only the view is shown."""
        if "view" in self.names and self.view_radius is not None:
            _dim_outside_view(image, scene, theme, cell, self.view_radius)
        if scene.progress < 1 or scene.status != "running":
            return
        if "next" in self.names:
            _outline_next_traffic(image, scene, theme, cell)
        if "path" in self.names:
            _trace_path(image, scene, theme, cell)
        if "values" in self.names:
            table = moves.q_table(scene.level, self.rewards, self.slip, 1.0)
            _label_moves(
                image, scene, theme, cell, moves.values_at(table, place_of(scene)).tolist()
            )


def place_of(scene: Scene) -> moves.Place:
    """The scene's turn, and the player's row and column."""
    return scene.result.turn, scene.result.player.row, scene.result.player.column


def mark_move(
    image: Image.Image, scene: Scene, theme: Theme, cell: int, action: int, *, crossed_out: bool
) -> None:
    """Draw an arrow from the player along an action."""
    _, row, column = place_of(scene)
    up, right = DIRECTION_CHANGES[DIRECTIONS[action]]
    where = centre(scene, cell, row + 0.85 * up, column + 0.85 * right)
    color = theme.bad if crossed_out else theme.good
    sprites.stamp(image, sprites.arrow(theme, cell * 5 // 4, action, color, 1.2), *where)
    if crossed_out:
        sprites.stamp(image, sprites.cross(theme, cell), *where)


def _dim_outside_view(
    image: Image.Image, scene: Scene, theme: Theme, cell: int, radius: int
) -> None:
    shown = scene.before if scene.before and scene.progress < 0.5 else scene.result
    x, y = centre(scene, cell, shown.player.row, shown.player.column)
    reach, board = (radius + 0.5) * cell, (image.width, scene.level.state_shape[1] * cell)
    veil = Image.new("RGBA", board, (*rgb(theme.dark), 165))
    window = (x - reach, y - reach, x + reach - 1, y + reach - 1)
    ImageDraw.Draw(veil).rectangle(window, (0, 0, 0, 0), theme.light, max(1, cell // 24))
    image.paste(veil, (0, 0), veil)


def _outline_next_traffic(image: Image.Image, scene: Scene, theme: Theme, cell: int) -> None:
    outline = sprites.ring(cell, theme.light, 0.05)
    for lane, columns in scene.lanes():
        if lane.row not in scene.level.shelter_rows:
            for column in columns:
                later = (column + lane.speed_on(scene.result.turn + 1)) % scene.level.width
                sprites.stamp(image, outline, *centre(scene, cell, lane.row, later))


def _trace_path(image: Image.Image, scene: Scene, theme: Theme, cell: int) -> None:
    turn, row, column = place_of(scene)
    points = [centre(scene, cell, row, column)]
    while (best := moves.optimal_actions(scene.level, (turn, row, column), 0.0)).any():
        up, right = DIRECTION_CHANGES[DIRECTIONS[int(best.argmax())]]
        turn, row, column = turn + 1, row + up, column + right
        # Each way keeps to its own side of a cell, so a path that doubles back stays readable.
        points.append(centre(scene, cell, row + 0.1 * right, column - 0.1 * min(up, 0)))
    # Pillow's lines have hard edges, so draw them large and shrink them.
    layer = Image.new("RGBA", (image.width * 2, image.height * 2))
    pen, doubled = ImageDraw.Draw(layer), [(2 * x, 2 * y) for x, y in points]
    for color, width in ((theme.dark, cell * 0.34), (theme.good, cell * 0.2)):
        pen.line(doubled, color, round(width), "curve")
        for x, y in doubled[1:]:
            pen.ellipse((x - width, y - width, x + width, y + width), color)
    layer = layer.reduce(2)
    image.paste(layer, (0, 0), layer)
    draw_player(image, scene, theme, cell)


def _label_moves(
    image: Image.Image, scene: Scene, theme: Theme, cell: int, values: Sequence[float]
) -> None:
    _, row, column = place_of(scene)
    for (up, right), value in zip(DIRECTION_CHANGES.values(), values, strict=True):
        if row + up >= 0 and 0 <= column + right < scene.level.width:
            colors = (
                (theme.dark, theme.good)
                if value >= max(values) - 1e-9
                else (theme.light, theme.dark)
            )
            plate = sprites.label(f"{value:.2f}", cell * 3 // 8, *colors)
            sprites.stamp(image, plate, *centre(scene, cell, row + up, column + right))
