"""Every kind of run folder goes to every command that takes a policy."""

import pytest
from crossing_agents import observes
from crossing_training import evaluate, run_suite, train

COMMANDS = [
    "bench easy --episodes 5",
    "watch easy --terminal",
    "play easy --html page.html -e num_levels=2",
    "dataset easy --episodes 2 --id crossing/mine-v0 --out datasets",
]


def learn(env_id, steps, gamma, seed):
    @observes(view_radius=3, lookahead=3)
    def act(observation):
        return 2 * int(observation.reshape(5, 7, 7)[2, 4, 3])

    return act


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    run_suite({"mine": learn}, folder / "suite", tasks="basic", seeds=[0])
    peeking = {"split": "test"}
    return {
        "function": train("easy", algo=learn, out=folder / "own", steps=100, env_options=peeking),
        "suite": folder / "suite/mine/basic/seed-0",
    }


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind", ["function", "suite"])
def test_a_pickled_agent_plays_only_with_allow_pickle(crossing, runs, kind, command):
    status, _, error = crossing(*command.split(), "--policy", runs[kind])
    assert (status, "--allow-pickle" in error) == (2, True), error
    status, _, error = crossing(*command.split(), "--policy", runs[kind], "--allow-pickle")
    assert status == 0, error


def test_a_pickled_agent_plays_as_it_did_and_keeps_its_mark(runs):
    with pytest.warns(UserWarning, match="trained on the test split"):
        benchmark = evaluate(
            {"kept": runs["function"], "live": learn("", 0, 1, 0)}, "easy", allow_pickle=True
        )
    kept, live = benchmark.results
    assert kept.runs[0].steps.tolist() == live.runs[0].steps.tolist()
    assert kept.label == "kept (trained on test)"
