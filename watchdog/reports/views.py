"""HTML views: each is one self-contained page, without scripts, in which every value stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from watchdog.reports import scales

_TEMPLATES = Environment(
    loader=PackageLoader("watchdog.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["scales"] = scales


def render(template: str, **values: object) -> str:
    """`template` is a file in templates/. It extends base.html, and may use the macros of parts.html."""
    return _TEMPLATES.get_template(template).render(values)
