"""HTML views: each is one self-contained page, without scripts, in which every value stays text."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from watchdog.reports import scales


def _unbroken(text: str) -> Markup:
    """Escaped, with dates and options kept from breaking at their hyphens."""
    return Markup(
        re.sub(r"\d{4}-\d\d-\d\d|--[a-z-]+", r'<span class="whole">\g<0></span>', str(escape(text)))
    )


def _with_code(text: str) -> Markup:
    """Escaped, with what stands between backticks set as a command."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_TEMPLATES = Environment(
    loader=PackageLoader("watchdog.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["scales"] = scales
_TEMPLATES.filters["unbroken"] = _unbroken
_TEMPLATES.filters["with_code"] = _with_code


def compile_ahead(*folders: str) -> None:
    """So that the first visitor, who may just have been woken, does not wait for it."""
    for name in _TEMPLATES.list_templates(filter_func=lambda name: name.partition("/")[0] in folders):
        _TEMPLATES.get_template(name)


def render(template: str, **values: object) -> str:
    """`template` is a file in templates/. It extends base.html, and may use the macros of parts.html."""
    return _TEMPLATES.get_template(template).render(values)
