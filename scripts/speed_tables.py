"""The tables of docs/performance.md and the README's speed table, from the stored results."""

from crossing_training.reports.tables import markdown_table
from crossing_training.speed.report import cells
from crossing_training.speed.timing import Row

from scripts.provenance import stored

SECTIONS = {
    "learning": ("learning",),
    "environments": ("single", "batch", "peers", "jax", "sb3"),
}


def rows():
    return [Row(**row) for name in ("speed", "speed-jax") for row in stored(name)["rows"]]


def comparison_table(compared):
    lines = [
        [work, ours, peer, theirs, ratio]
        for work, peer, ours, theirs, ratio, *_ in map(cells, compared)
    ]
    return markdown_table(["work", "ours", "beside", "theirs", "times better"], lines)


def headline():
    """The README's table, with a row for each preset."""
    learning = [cells(row) for row in rows() if row.group == "learning" and row.peer]
    lines = [
        [cpu[0].split()[2], cpu[2], wins[2], cpu[3], wins[3]]
        for cpu, wins in zip(learning[::2], learning[1::2], strict=True)
    ]
    headings = ["preset", "pqn: CPU time", "pqn: wins", "ppo: CPU time", "ppo: wins"]
    return markdown_table(headings, lines)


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
