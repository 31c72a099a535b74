import dataclasses
import json

import pytest

from crossing_env.model import (
    DIRECTION_CHANGES,
    AlternatingSpeed,
    FixedSpeed,
    Game,
    Lane,
    Player,
    Position,
    Vehicle,
)
from tests.helpers import DATA

TRACES = [json.loads(line) for line in (DATA / "rule_traces.jsonl").read_text().splitlines()]


def lane(row=1, width=5, columns=(), policy=None):
    vehicles = [Vehicle(Position(row, column)) for column in columns]
    return Lane(row, width, vehicles, policy or FixedSpeed(1))


def player(row=0, column=2, name="P", width=5, goal_row=3):
    return Player(name, Position(row, column), width=width, goal_row=goal_row)


def game(vehicle, column=2, shelter_rows=()):
    return Game(player(0, column), [lane(columns=[vehicle])], goal_row=3, shelter_rows=shelter_rows)


def board(result):
    """The road and the start row, as `road/start`. A crash is *."""
    cells = [["."] * 5 for _ in range(4)]
    for vehicle in result.traffic:
        cells[vehicle.row][vehicle.column] = "X"
    cells[result.player.row][result.player.column] = "*" if result.status == "lost" else "@"
    return "/".join("".join(cells[row]) for row in (1, 0))


@pytest.mark.parametrize(
    ("vehicle", "shelters", "before", "after", "status"),
    [
        (4, (), "....X/..@..", "X.@../.....", "running"),
        (1, (), ".X.../..@..", "..*../.....", "lost"),
        (1, (1,), ".X.../..@..", "..@../.....", "running"),
    ],
)
def test_one_move_up(vehicle, shelters, before, after, status):
    playing = game(vehicle, shelter_rows=shelters)
    assert board(playing.snapshot()) == before
    result = playing.step("up")
    assert (board(result), result.status, result.turn) == (after, status, 1)


@pytest.mark.parametrize("direction", ["sideways", "left", "down", None, ["up"]])
def test_a_refused_move_changes_nothing(direction):
    playing = game(4, column=0)
    before = playing.snapshot()
    with pytest.raises(ValueError, match=r"unknown direction|cannot be negative"):
        playing.step(direction)
    assert playing.snapshot() == before
    assert before.message == "Ready"


def test_a_finished_game_takes_no_more_steps():
    playing = game(4)
    result = [playing.step("up") for _ in range(3)][-1]
    assert (result.status, result.player) == ("won", Position(3, 2))
    with pytest.raises(RuntimeError, match="game is already finished"):
        playing.step("down")


def test_every_recorded_game():
    assert len(TRACES) == 80
    for trace in TRACES:
        width, goal_row = trace["width"], trace["goal_row"]
        policies = {1: FixedSpeed, 2: AlternatingSpeed}
        lanes = [
            lane(one["row"], width, one["columns"], policies[len(one["speed"])](*one["speed"]))
            for one in trace["lanes"]
        ]
        walker = player(*trace["player"], width=width, goal_row=goal_row)
        playing = Game(walker, lanes, goal_row=goal_row, shelter_rows=trace["shelter_rows"])
        for step in trace["steps"]:
            try:
                result = playing.step(step["direction"])
            except (ValueError, RuntimeError) as error:
                found = {"error": type(error).__name__, "message": str(error)}
            else:
                found = vars_of(result)
            assert {"direction": step["direction"], **found} == step


def vars_of(result):
    return {
        "turn": result.turn,
        "status": result.status,
        "player": [result.player.row, result.player.column],
        "traffic": [[vehicle.row, vehicle.column] for vehicle in result.traffic],
        "message": result.message,
    }


class Backwards:
    def distance_for(self, turn):
        return -1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Position(0, -1), "position values cannot be negative"),
        (lambda: Vehicle(Position(1, 1)).advanced(-1, 0), "distance cannot be negative"),
        (lambda: Vehicle(Position(1, 1)).advanced(1, 0), "width must be positive"),
        (lambda: player(name=" ", width=0), "name cannot be blank"),
        (lambda: player(goal_row=0), "board dimensions must be positive"),
        (lambda: player(9, 5), "player column is outside the board"),
        (lambda: player(4, 0), "player row is outside the board"),
        (lambda: player(0, 4).preview("right"), "move leaves the board columns"),
        (lambda: player(3, 0).move("up"), "move leaves the board rows"),
        (lambda: FixedSpeed(-1), "distance cannot be negative"),
        (lambda: AlternatingSpeed(1, -1), "distances cannot be negative"),
        (lambda: lane(0, 0), "lane row must be positive"),
        (lambda: lane(1, 0), "width must be positive"),
        (
            lambda: Lane(1, 5, [Vehicle(Position(1, 9)), Vehicle(Position(2, 0))], FixedSpeed(1)),
            "every vehicle must be on the lane row",
        ),
        (lambda: lane(columns=[5]), "vehicle column is outside the lane"),
        (lambda: lane(policy=Backwards()).advance(1), "policy returned a negative distance"),
        (lambda: Game(player(), [lane(3), lane(3)], goal_row=3), "lane rows must be unique"),
        (lambda: Game(player(), [lane(3)], goal_row=3), "lanes must be between start and goal"),
        (
            lambda: Game(player(), [], goal_row=3, shelter_rows=[0]),
            "shelter rows must be between start and goal",
        ),
    ],
)
def test_each_check_and_its_order(make, message):
    with pytest.raises(ValueError, match=f"^{message}$"):
        make()


def test_a_failing_policy_leaves_the_move_made():
    playing = Game(player(), [lane(policy=Backwards())], goal_row=3)
    with pytest.raises(ValueError, match="negative distance"):
        playing.step("up")
    assert (playing.turn, playing.player.position) == (1, Position(1, 2))


def test_values_are_frozen_and_directions_ordered():
    assert list(DIRECTION_CHANGES) == ["up", "down", "left", "right"]
    assert {Vehicle(Position(1, 4)).advanced(3, 5)} == {Vehicle(Position(1, 2))}
    assert player(name=" Ada ").name == "Ada"
    with pytest.raises(dataclasses.FrozenInstanceError):
        Position(0, 0).row = 1
