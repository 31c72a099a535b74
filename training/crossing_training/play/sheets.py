"""A round as a picture, and as text: the board, the score sheet and what to do next."""

from PIL import Image, ImageDraw

from crossing_env.views import sprites
from crossing_env.views.overlays import mark_move
from crossing_env.views.picture import draw_scene, draw_strip
from crossing_env.views.text import TextStyle, scene_lines
from crossing_env.views.themes import Theme, blend
from crossing_training.play.rounds import KEY_HELP, LEVELS_IN_A_ROUND, Round

_TEXT_BOX = 6


def round_picture(game: Round, theme: Theme, size: tuple[int, int], progress: float) -> Image.Image:
    """The whole window, with everything scaled to its size."""
    width, height = max(size[0], 200), max(size[1], 200)
    box = min(width * 10 // (10 * LEVELS_IN_A_ROUND + 4), height // 9)
    scene, strip = game.scene(progress), box * 2 // 3
    top, room = box * 3 // 2, height - box * 3 // 2 - 2 * strip
    cell = max(8, min(width // scene.level.width, room // (scene.level.goal_row + 2), box * 4 // 3))
    board = draw_scene(scene, theme, cell)
    if game.hint is not None:
        mark_move(board, scene, theme, cell, game.hint, crossed_out=False)
    board.thumbnail((width, room))

    image = Image.new("RGB", (width, height), theme.dark)
    image.paste(board, ((width - board.width) // 2, top + (room - board.height) // 2))
    for index in range(game.length):
        left = (width - game.length * box) // 2 + index * box
        _draw_box(image, game, index, theme, (left, box // 6), box)
    draw_strip(image, height - 2 * strip, strip, theme, game.message, "", theme.light)
    draw_strip(image, height - strip, strip * 3 // 4, theme, "", KEY_HELP, theme.marking)
    return image


def _draw_box(
    image: Image.Image, game: Round, index: int, theme: Theme, corner: tuple[int, int], size: int
) -> None:
    (left, top), current = corner, index == len(game.boxes) - 1
    frame = (left + 2, top, left + size - 3, top + size * 6 // 5)
    paper = theme.light if index < len(game.boxes) else blend(theme.dark, theme.light, 0.15)
    edge = theme.player if current else None
    ImageDraw.Draw(image).rounded_rectangle(frame, size // 8, paper, edge, max(2, size // 18))
    middle = left + size / 2
    if index >= len(game.boxes):
        number = sprites.label(str(index + 1), size // 3, theme.marking)
        sprites.stamp(image, number, middle, top + size * 0.6)
        return
    box = game.boxes[index]
    sprites.stamp(image, sprites.label(box.tally, size // 4, theme.dark), middle, top + size * 0.24)
    if box.ending:
        colors = (theme.light, theme.bad) if box.points == 0 else (theme.dark, theme.good)
        mark = sprites.label(box.mark, size // 4, *colors)
        sprites.stamp(image, mark, middle, top + size * 0.56)
        total = sprites.label(str(game.totals[index]), size * 3 // 8, theme.dark)
        sprites.stamp(image, total, middle, top + size * 0.94)


def sheet_lines(game: Round, style: TextStyle) -> list[str]:
    """The score sheet: steps against par, the mark, and the running total."""
    rows = ([box.tally for box in game.boxes], [box.mark for box in game.boxes], game.totals)
    side, flat, top, foot = ("│", "─", "┌┬┐", "└┴┘") if style.unicode else ("|", "-", "+++", "+++")

    def rule(joints: str) -> str:
        return joints[0] + joints[1].join([flat * _TEXT_BOX] * game.length) + joints[2]

    padded = ([*map(str, row), *[""] * (game.length - len(row))] for row in rows)
    filled = [side + side.join(text.center(_TEXT_BOX) for text in row) + side for row in padded]
    return [rule(top), *filled, rule(foot)]


def round_text(game: Round, theme: Theme, style: TextStyle) -> str:
    """The whole terminal screen."""
    board = scene_lines(game.scene(), theme, style)
    return "\n".join([*sheet_lines(game, style), *board, game.message, KEY_HELP])
