"""Sphinx's settings, for `make docs`."""

import re

import crossing_env

project, release = "crossing-env", crossing_env.__version__
copyright = "The crossing-env developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
include_patterns = ["*.md", "docs/*.md", "api/*.rst"]

smartquotes = False  # They would turn --help into a dash, and curl the quotes of an option.
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3
default_role = "code"  # Docstrings write code in single backticks.
highlight_language = "python"
autodoc_default_options = {"members": True, "imported-members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_mock_imports = ["jax", "gymnax", "flax"]
napoleon_use_ivar = True
python_maximum_signature_line_length = 80
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme, html_title = "furo", "crossing-env"
html_show_sourcelink = html_copy_source = False
html_extra_path = ["../extra"]
html_css_files, html_js_files = ["site.css"], ["site.js"]
html_static_path = [*html_css_files, *html_js_files]


def link_to_pages(app, what, name, value, options, lines):
    """In a docstring, docs/levels.md#presets becomes a link."""
    pointer = re.compile(r"`?\bdocs/([\w-]+)\.md(#[\w-]+)?`?")
    lines[:] = [pointer.sub(r"`docs/\1.md\2 <../docs/\1.html\2>`__", line) for line in lines]


def adapt_page(app, name, source):
    """Keep each interval on one line, and send the reader to the reference for the options."""
    text = re.sub(r"(\[-?[\d.]+,) (-?[\d.]+\](?=.*\|$))", "\\1\N{NBSP}\\2", source[0], flags=re.M)
    source[0] = text.replace("../crossing_env/settings/keywords.py", "#crossing_env.CrossingEnv")


def hide_factories(app, what, name, value, options, signature, returned):
    """A dataclass's `<factory>` is not Python, so Sphinx would leave the signature's paths raw."""
    return signature and signature.replace("<factory>", "..."), returned


def skip_the_game(app, name, template, context, doctree):
    """Previous and Next lead through the manual's pages, and the game is not one."""
    _, *neighbours = app.builder.relations["game"]
    for side, page in zip(("prev", "next"), neighbours, strict=True):
        if context.get(side) and context[side]["link"] == context["pathto"]("game"):
            context[side] = {
                "link": context["pathto"](page),
                "title": app.env.titles[page].astext(),
            }


def setup(app):
    app.connect("autodoc-process-signature", hide_factories)
    app.connect("html-page-context", skip_the_game)
    app.connect("autodoc-process-docstring", link_to_pages)
    app.connect("source-read", adapt_page)
