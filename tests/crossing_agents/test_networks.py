import numpy as np
import pytest
import torch
from crossing_agents import LookaheadPolicy
from crossing_agents.cone import ACTION_CORNERS
from crossing_agents.networks import BoardCNN, Planner

from crossing_env import CrossingVectorEnv


def observed(count, preset="hard", **options):
    envs = CrossingVectorEnv(count, preset=preset, **options)
    envs.reset(seed=0)
    for _ in range(5):
        observations = envs.step(envs.optimal_actions().argmax(axis=1))[0]
    return envs.single_observation_space, observations


def test_the_planner_gives_a_move_no_value_exactly_when_it_is_blocked():
    space, observations = observed(200, view_radius=4, lookahead=4, flatten=False)
    features = Planner(space, depth=4, channels=2)(torch.as_tensor(observations).float())
    values = features[:, :8].reshape(-1, 4, 2)[:, list(ACTION_CORNERS), 0].detach().numpy()
    rows, columns = np.array([[5, 3, 4, 4], [4, 4, 3, 5]])
    blocked = np.maximum(observations[:, 0, rows, columns], observations[:, 2, rows, columns])
    np.testing.assert_array_equal(values == 0, blocked == 1)
    assert LookaheadPolicy(4).action_probabilities(observations)[blocked == 1].max() == 0


def test_the_planner_sees_to_its_last_turn_and_every_weight_learns():
    space, observations = observed(50, "medium", view_radius=5, lookahead=5)
    planner, cells = Planner(space, depth=5), torch.as_tensor(observations).float()
    jammed = cells.clone()
    jammed[:, -121:] = 1 - jammed[:, :121]
    assert not torch.allclose(planner(cells), planner(jammed))
    planner(cells).sum().backward()
    assert all(weight.grad.abs().sum() > 0 for weight in planner.parameters())


def test_the_board_cnn_equals_a_convolution_of_the_whole_board_read_at_the_player():
    space, observations = observed(20, obs_type="board", flatten=False)
    network, planes = BoardCNN(space, channels=8, layers=2), torch.as_tensor(observations).float()
    padded = torch.nn.functional.pad(torch.cat([planes, planes[:, :1] * 0 + 1], dim=1), [2] * 4)
    expected = (network.convolutions(padded) * planes[:, :1]).sum(dim=(2, 3))
    torch.testing.assert_close(network(planes), expected)


def test_each_refuses_the_wrong_observation():
    space, _ = observed(1)
    with pytest.raises(ValueError, match="view_radius and lookahead"):
        Planner(space, depth=4)
    with pytest.raises(ValueError, match="flatten=False"):
        BoardCNN(space)
