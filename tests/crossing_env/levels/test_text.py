import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossing_env import LaneSpec, Level, LevelError, load_levels
from tests.helpers import LEVELS, example, levels

CLEAN = (LEVELS / "level_crossing.txt").read_text()

SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian, no mark": lambda text: text.encode("utf-16-be"),
    "utf-16 little-endian, no mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: (
        text.replace("...", "\u2026").replace("-", "\u2013").encode("cp1252")
    ),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "blank lines": lambda text: text.replace("\n", "\n \n").encode(),
    "indented": lambda text: text.replace("\n", "\n    ").encode(),
    "trailing comments": lambda text: text.replace("\n", " # X @ +9\n").encode(),
    "upper case": lambda text: text.upper().encode(),
    "lower case": lambda text: text.lower().encode(),
    "no plus": lambda text: text.replace("+", "").encode(),
    "commas": lambda text: text.replace("0 0 +3 +3", "0,0, +3,+3,").replace("2 -", "2,-").encode(),
    "typographic minus": lambda text: text.replace("-", "\u2212").encode(),
    "ellipsis": lambda text: text.replace("...", "\u2026").encode(),
    "spaced cells": lambda text: text.replace("X", " X ").encode(),
    "spaced signs": lambda text: text.replace("-", "- ").encode(),
    "speeds against the cells": lambda text: text.replace("  +", "+").replace("  -", "-").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


def test_the_format_means_what_it_says():
    level = example("level_crossing")
    assert (level.width, level.goal_row, level.start_column) == (7, 6, 3)
    assert level.shelter_rows == {2}
    assert level.lanes[2] == LaneSpec(3, (2, 3, 4, 5), (0, 0, 3, 3), rail=True)
    assert level.lanes[3] == LaneSpec(4, (1, 2, 5), (-2, -1))
    assert level.period == 28


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(way, tmp_path):
    (tmp_path / "level.txt").write_bytes(SAVED_AS[way](CLEAN))
    assert Level.from_file(tmp_path / "level.txt") == example("level_crossing")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("...\n.... +1\n.@.", 2, "4 cells, but others have 3"),
        ("....\n... +1\n.@.", 1, "4 cells, but others have 3"),
        ("...\n...", 2, "no player"),
        ("...\n@.@", 2, "more than one player"),
        ("...\n.@.\n...", 2, "bottom row"),
        ("# hi\n...\n.X.\n.@.", 3, "need a speed"),
        ("...\n... rail\n.@.", 2, "needs a speed"),
        (".X. +1\n.@.", 1, "goal row cannot hold vehicles"),
        ("...\nX@. +1", 2, "start row cannot hold vehicles"),
        ("...\n.@. shelter", 2, "start row cannot have"),
        ("...\n.X. +1 fast\n.@.", 2, "unknown word 'fast'"),
        ("...\n.X. 1.5\n.@.", 2, "unknown word '1.5'"),
        ("...\n.X. +1\u00b2\n.@.", 2, "unknown word '+1\u00b2'"),
        ("...\n.X .5\n.@.", 2, "unknown cell '5'"),
        ("...\n.O. +1\n.@.", 2, "unknown cell 'o'"),
        ("...\n.X. " + "1 " * 13 + "\n.@.", 2, "12 speeds"),
        ("...\n.X. " + "9" * 5000 + "\n.@.", 2, "unknown word"),
        (".\n@", 1, "width must be from 2 to 60"),
        ("." * 61 + "\n@" + "." * 60, 1, "width must be from 2 to 60"),
        ("..\n" * 128 + "@.", 129, "too many rows"),
        (".@.", 1, "at least two rows"),
        ("", 1, "at least two rows"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_gives_the_file_the_line_and_the_cause(text, line, cause, tmp_path):
    path = tmp_path / "bad.txt"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(LevelError) as caught:
        Level.from_file(path)
    assert str(caught.value).startswith(f"{path}, line {line}: ")
    assert cause in str(caught.value)


def test_missing_and_oversized_files(tmp_path):
    (tmp_path / "big.txt").write_text(CLEAN + "#" * 1_000_000)
    for name, cause in (("big.txt", "1 MB"), ("gone.txt", "cannot be read"), ("a\0b", "null")):
        with pytest.raises(LevelError, match=cause):
            Level.from_file(tmp_path / name)


@given(levels(widths=(2, 60), goal_rows=(1, 12), most_speeds=12))
def test_text_and_pickle_round_trips(level):
    assert Level.from_text(level.to_text()) == level
    assert {pickle.loads(pickle.dumps(level))} == {level}


@settings(max_examples=600)
@given(
    st.lists(
        st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(max_size=3)), max_size=3
    ),
    st.binary(max_size=3),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_fuzzing_gives_a_level_or_a_level_error(tmp_path_factory, edits, junk, encoding):
    text, path = CLEAN, tmp_path_factory.getbasetemp() / "fuzzed.txt"
    for place, cut, insert in edits:
        text = text[:place] + insert + text[place + cut :]
    path.write_bytes(text.encode(encoding) + junk)
    for read in (lambda: Level.from_text(text), lambda: Level.from_file(path)):
        try:
            level = read()
        except LevelError:
            continue
        assert Level.from_text(level.to_text()) == level


def test_a_folder_gives_its_text_files_in_natural_order(tmp_path):
    for name, width in (("10.txt", 4), ("2.TXT", 3), (".hidden.txt", 5), ("notes.md", 6)):
        (tmp_path / name).write_text(f"{'.' * width}\n@{'.' * (width - 1)}")
    mixed = load_levels([tmp_path, "..\n@.", example("first_road"), str(tmp_path / "10.txt")])
    assert [level.width for level in mixed] == [3, 4, 2, 5, 4]


@pytest.mark.parametrize("bad", [[], [3], "", None, {"a"}])
def test_bad_lists_of_levels(bad):
    with pytest.raises(ValueError, match="levels"):
        load_levels(bad)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Level(61, 3, 0),
        lambda: Level(5, 128, 0),
        lambda: Level(5, 3, 5),
        lambda: Level(5.0, 3, 0),
        lambda: Level(5, 3, 0, [LaneSpec(3, (), (1,))]),
        lambda: Level(5, 3, 0, [LaneSpec(1, (5,), (1,))]),
        lambda: Level(5, 3, 0, [LaneSpec(1, (), (1,))] * 2),
        lambda: Level(5, 3, 0, shelter_rows=[3]),
        lambda: LaneSpec(1, (), ()),
        lambda: LaneSpec(1, (-1,), (1,)),
    ],
)
def test_a_level_cannot_be_built_out_of_bounds(make):
    with pytest.raises(ValueError, match=r"must be|not between|outside|two lanes|needs"):
        make()


@given(levels(), st.integers(0, 40))
def test_game_at_is_where_the_model_gets_to(level, turns):
    game = level.new_game()
    for turn in range(turns):
        game.step("left" if game.player.position.column else "right")
        assert game.turn == turn + 1
    jumped = level.game_at(turns, 0, game.player.position.column)
    assert jumped.snapshot() == game.snapshot()
    assert level.game_at(turns + level.period, 0, 0).snapshot().traffic == game.snapshot().traffic


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_the_shortest_files_read_the_same_in_every_encoding(encoding, tmp_path):
    for text in (
        "..\n@.",
        "..\n@.\n",
        "\u2026\u2026\u2026\n\u2026..@\u2026\n",
        "# hi\n..\n.@",
        "\u2026\n.X. \u20131\n.@.",
        "# caf\xe9\n..\nX.\xa0+1\n@.",
    ):
        (tmp_path / "level.txt").write_bytes(text.encode(encoding))
        assert Level.from_file(tmp_path / "level.txt") == Level.from_text(text)


def test_from_text_takes_the_rows_that_levels_takes():
    rows = ["...", "X.. +1\n", ".@."]
    assert (Level.from_text(rows),) == (Level.from_text(tuple(rows)),) == load_levels(rows)
    with pytest.raises(LevelError, match="line 2"):
        Level.from_text(["...", "X..", ".@."])
