import gymnasium
import numpy as np
import pytest
from crossing_training import evaluate

from crossing_env import PRESETS, Action
from scripts.references.beliefs import Candidates, read_window
from scripts.references.inference import BoardSearchPolicy, MemorylessPolicy, SpeedInferencePolicy

EASY = PRESETS["easy"]


def test_the_board_search_wins_every_level_at_par():
    figures = evaluate(BoardSearchPolicy(EASY), "easy", episodes=300).results[0].figures
    assert figures["par_rate"] == 1


def test_remembering_beats_the_memoryless_script():
    policies = [SpeedInferencePolicy(EASY), MemorylessPolicy(EASY)]
    results = evaluate(policies, "easy", episodes=200, split="validation", batch_size=64).results
    remembering, memoryless = (result.figures["win_rate"] for result in results)
    assert remembering > 0.95
    assert 0.55 < memoryless < 0.8
    assert not any(result.privileged for result in results)


def test_a_window_gives_the_players_place_and_the_belief_keeps_the_true_lanes():
    env = gymnasium.make("Crossing/Easy-v0", lookahead=0).unwrapped
    policy, candidates = SpeedInferencePolicy(EASY), Candidates(EASY, 1)
    for seed in range(20):
        observation, state, ended = env.reset(seed=seed)[0], None, False
        while not ended:
            now, sight = env.game.snapshot(), read_window(observation[None], EASY, 3)
            assert (sight.rows[0], sight.columns[0]) == (now.player.row, now.player.column)
            action, state = policy.predict(observation, state)
            for lane, possible in zip(env.level.lanes, state[0][0], strict=True):
                truth = np.zeros((2, EASY.width))
                for turn in (0, 1):
                    moved = np.array(lane.columns) + lane.speeds[0] * (now.turn + turn)
                    truth[turn, moved % EASY.width] = 1
                assert (candidates.traffic[possible] == truth).all(axis=(1, 2)).any()
            observation, _, terminated, truncated, _ = env.step(action)
            ended = terminated or truncated


def test_the_memoryless_script_never_steps_where_both_directions_would_hit_it():
    options = {"lookahead": 0, "flatten": False}
    observations = gymnasium.make_vec("Crossing/Easy-v0", 500, **options).reset(seed=0)[0]
    actions, state = MemorylessPolicy(EASY).predict(observations)
    hemmed_in = (observations[:, 1, 4, 2] == 1) & (observations[:, 1, 4, 4] == 1)
    assert state is None
    assert hemmed_in.any()
    assert Action.UP not in actions[hemmed_in]
    assert Action.UP in actions[~hemmed_in]


def test_presets_that_cannot_be_inferred_are_refused():
    with pytest.raises(ValueError, match="fixed speed"):
        BoardSearchPolicy(PRESETS["medium"])
    with pytest.raises(ValueError, match="too small"):
        MemorylessPolicy(EASY, view_radius=2)
