"""Reports as one HTML file, with their pictures inside it and no script."""

import base64
from pathlib import Path
from typing import Any

import jinja2

import crossing_env
from crossing_training.reports.estimates import spread
from crossing_training.reports.outputs import printable
from crossing_training.reports.plots import small_plot


def render_page(template: Path, **values: Any) -> str:
    """Fill in a template that extends page.html.jinja. Every value is escaped."""
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.globals["spread"] = spread
    templates.filters["printable"] = printable
    templates.filters["plotted"] = lambda draw: data_url("svg+xml", small_plot(draw))
    return templates.get_template(template.name).render(version=crossing_env.__version__, **values)


def data_url(kind: str, content: bytes) -> str:
    """An image file of this kind, as an image's `src`."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
