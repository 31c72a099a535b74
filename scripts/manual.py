"""Build the manual as one site, with the API reference and the game: `make docs`."""

import re
import shutil
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from crossing_training.play.web.export import write_game
from sphinx.cmd.build import build_main

ROOT = Path(__file__).parent.parent
# The pages, and the folders of the files that they link to.
COPIED = (
    *("docs", "examples", "results", "scripts"),
    *("crossing_env", "training", "tests/crossing_training"),
)
MODULES = (
    *("crossing_env", "crossing_env.model", "crossing_env.checks", "crossing_env.views"),
    *("crossing_env.jax_env", "crossing_agents", "crossing_agents.networks"),
    *("crossing_training", "crossing_training.benchmark.reporters"),
)
# These classes have much of their interface from private base classes.
INHERITED = ":inherited-members: Env, VectorEnv, Module, BaseCallback, BaseException, int, object"


def contents(readme):
    """Sphinx's table of contents, from the sections and links of the README's own."""
    rows = re.findall(r"^\| \*\*(.+?)\*\* \|(.+)$", readme.partition("## Docs")[2], re.M)
    trees = {caption: re.findall(r"\]\((\S+?)\.md\)", links) for caption, links in rows}
    next(iter(trees.values())).insert(0, "game")
    trees["API reference"] = [f"api/{module}" for module in MODULES]
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```\n"
        for caption, pages in trees.items()
    )


def stage(source):
    """Lay out what Sphinx reads as the repository is laid out, so that the same links work."""
    for name in COPIED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    shutil.copytree(ROOT / "docs/images", source / "extra/docs/images")
    # This gives the game its place in the sidebar. `build` then writes the game over the page.
    (source / "game.md").write_text("# Play the game\n")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    play = '</p>\n<p><a href="game.html"><strong>Play it in your browser</strong></a></p>'
    index = readme.replace("</p>", play, 1) + contents(readme)
    (source / "index.md").write_text(index, encoding="utf-8")
    (source / "api").mkdir()
    for module in MODULES:
        page = f"{module}\n{'=' * len(module)}\n\n.. automodule:: {module}\n   {INHERITED}\n"
        (source / "api" / f"{module}.rst").write_text(page)


def build(site):
    """Write the site. Returns Sphinx's exit status, which is not 0 after any warning."""
    with tempfile.TemporaryDirectory() as scratch:
        stage(Path(scratch))
        options = ["--quiet", "--fail-on-warning", "--doctree-dir", f"{scratch}/trees"]
        status = build_main([*options, "--conf-dir", f"{scratch}/docs", scratch, str(site)])
    game, agents = site / "game.html", ["lookahead-1", "oracle"]
    write_game(game, "medium", policies=agents, seed=0, overwrite=True, manual="index.html")
    return status


class Page(HTMLParser):
    """A page's links, and the anchors that others can link to."""

    def __init__(self, path):
        super().__init__()
        self.links, self.anchors = [], {""}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name in ("href", "src") and value]
        self.anchors.update(value for name, value in attributes if name == "id")


def broken_links(site):
    """Each link within the site that leads to no file, or to no anchor in it."""
    pages = {path.resolve(): Page(path) for path in site.rglob("*.html")}
    for path, page in pages.items():
        for link in map(urlsplit, page.links):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            lost = target in pages and link.fragment not in pages[target].anchors
            if not link.scheme and (lost or not target.exists()):
                yield f"{path}: {link.geturl()}"


if __name__ == "__main__":
    site = Path(sys.argv[1])
    status = build(site)
    sys.exit("\n".join(broken_links(site)) or status)
