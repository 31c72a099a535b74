"""The tables of docs/performance.md and the README's speed table, from the stored results."""

from crossing_training.reports.tables import markdown_table
from crossing_training.speed.report import cells
from crossing_training.speed.timing import Row

from scripts.provenance import stored

SECTIONS = {
    "learning": ("learning",),
    "single": ("single",),
    "batch": ("batch", "scaling", "peers", "jax", "sb3"),
    "answers": ("answer-key", "in-the-loop"),
}
HEADLINE_ROWS = (
    ("pqn on Medium, time to 90% wins", "SB3's PPO, mlp.toml"),
    ("pqn on Medium, time to 90% wins", "SB3's DQN, tuned"),
    ('One Medium environment, engine="compiled"', "CartPole"),
    ("Medium, fresh levels", "vector CartPole"),
)


def rows():
    return [Row(**row) for name in ("speed", "speed-jax") for row in stored(name)["rows"]]


def comparison_table(compared):
    lines = [
        [work, ours, peer, theirs, ratio]
        for work, peer, ours, theirs, ratio, *_ in map(cells, compared)
    ]
    return markdown_table(["work", "ours", "beside", "theirs", "times better"], lines)


def headline():
    """The README's table."""
    chosen = [row for row in rows() if (row.work, row.peer) in HEADLINE_ROWS]
    return comparison_table(chosen).replace("Medium, fresh levels", "A batch of 1,024 on Medium")


def machine():
    def versions(name):
        return ", ".join(f"{package} {one}" for package, one in stored(name)["versions"].items())

    return (
        f"These were measured on {stored('speed')['processor']}, with {versions('speed')}. "
        f"The JAX row has an environment of its own, with {versions('speed-jax')}."
    )


def tables():
    """The text for each mark in docs/performance.md."""
    compared = [row for row in rows() if row.peer]
    costs = [cells(row)[:2] for row in rows() if not row.peer]
    return {"machine": machine(), "costs": markdown_table(["work", "cost"], costs)} | {
        mark: comparison_table([row for group in groups for row in compared if row.group == group])
        for mark, groups in SECTIONS.items()
    }
