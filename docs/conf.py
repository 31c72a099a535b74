"""Sphinx's settings, for `make docs`."""

import crossing_env

project, release = "crossing-env", crossing_env.__version__
copyright = "The crossing-env developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_copybutton"]
include_patterns = ["index.md", "CONTRIBUTING.md", "docs/*.md", "api/*.rst"]

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3
default_role = "code"  # Docstrings write code in single backticks.
highlight_language = "python"
autodoc_default_options = {"members": True, "imported-members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_mock_imports = ["jax", "gymnax", "flax"]
toc_object_entries_show_parents = "hide"

html_theme, html_title = "furo", "crossing-env"
html_show_sourcelink = html_copy_source = False
html_extra_path = ["../extra"]
html_static_path, html_css_files = ["site.css"], ["site.css"]
