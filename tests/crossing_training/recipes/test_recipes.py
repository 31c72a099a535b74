import pytest
from crossing_training import evaluate, train
from crossing_training.learners.recipes import load_recipe
from crossing_training.runs.planning import plan_run

from crossing_env import ENV_IDS

ALGORITHMS = ("pqn", "ppo", "a2c", "dqn", "maskable-ppo", "recurrent-ppo")
OWN = """\
# My recipe
algorithm = "DQN"
steps = 1e5

[env]
flatten = true

[hyperparameters]
gamma = 0.9

[presets.Hard.hyperparameters]
gamma = 0.8
"""


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", ENV_IDS)
def test_every_shipped_recipe_is_sound(name, algorithm):
    assert plan_run(name, settings={"algorithm": algorithm}).learner.name == algorithm


@pytest.mark.parametrize(
    "algorithm",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name == "recurrent-ppo"))
        for name in ALGORITHMS
    ],
)
def test_each_algorithm_learns(algorithm, tmp_path):
    settings = {"view_radius": 3, "validations": 1, "validation_episodes": 20}
    run = train("easy", algo=algorithm, steps=30_000, settings=settings, out=tmp_path)
    learned, random = evaluate([run, "random"], "easy", split="validation", episodes=300).results
    assert learned.figures["win_rate"] > random.figures["win_rate"] + 0.5


def test_each_layer_overrides_the_one_before(tmp_path):
    path = tmp_path / "own.toml"
    path.write_text(OWN)
    shipped, own = load_recipe("easy", "dqn"), load_recipe("easy", path=path)
    assert (own.steps, own.hyperparameters) == (100_000, shipped.hyperparameters | {"gamma": 0.9})
    assert load_recipe("hard", path=path).hyperparameters["gamma"] == 0.8
    settings = {"gamma": 0.5, "network.hidden": [8], "view_radius": 2}
    changed = load_recipe("hard", None, path, settings, {"slip": 0.2})
    assert (changed.hyperparameters["gamma"], changed.network["hidden"]) == (0.5, [8])
    assert changed.env == {"flatten": True, "slip": 0.2, "view_radius": 2, "lookahead": 2}


@pytest.mark.parametrize(
    "saved",
    [
        OWN.encode("utf-8-sig"),
        OWN.encode("utf-16"),
        OWN.replace("\n", "\r\n").encode(),
        OWN.replace('"DQN"', "\u201cDQN\u201d").encode("cp1252"),
        OWN.replace(" = ", "\u00a0=\t").replace("true", "True").encode(),
    ],
    ids=["bom", "utf-16", "crlf", "curly quotes", "as typed"],
)
def test_a_recipe_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "clean.toml").write_text(OWN)
    (tmp_path / "saved.toml").write_bytes(saved)
    assert load_recipe("hard", path=tmp_path / "saved.toml") == load_recipe(
        "hard", path=tmp_path / "clean.toml"
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "the recipe is empty"),
        ("step = 5", "did you mean 'steps'"),
        ("[hyperparameters]\nlearning_rte = 1", "did you mean 'learning_rate'"),
        ("[hyperparameters]\ngamma = nan", "gamma must be"),
        ("[hyperparameters]\nbuffer_size = 5", "unknown ppo hyperparameter"),
        ("[network]\nchanels = 5", "did you mean 'channels'"),
        ("[network]\nkind = 'board-cnn'", "takes obs_type board"),
        ("[env]\nslipp = 0.1", "did you mean 'slip'"),
        ("[presets.hard]\nstep = 5", "did you mean 'steps'"),
        ("[presets.hrad]\nsteps = 5", "did you mean 'hard'"),
        ("[[curriculum]]\npreset = 'easy'", "both preset and until"),
        ("[[curriculum]]\npreset = 'esay'\nuntil = 0.5", "did you mean 'easy'"),
        ("network = 3", "network must be a mapping"),
        ("steps = ", r"own\.toml: .*end of document"),
        ("steps = 1.5", "whole number"),
        ("n_envs = 1_000_000_000", "GiB of memory"),
        ("[env]\nview_radius = 4\nlookahead = 2", "both 4"),
    ],
)
def test_a_mistake_is_named_before_any_folder_is_made(text, words, tmp_path):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(ValueError, match=words):
        train("easy", recipe=tmp_path / "own.toml", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("obs_type", "kind"), [("board", "board-cnn"), ("rgb", "image-cnn"), ("state", "mlp")]
)
def test_another_observation_brings_its_own_network(obs_type, kind):
    assert load_recipe("medium", env_options={"obs_type": obs_type}).network == {"kind": kind}
