"""Fills the templates in templates/measure/."""

import functools

import jinja2

from ecgen.resources import resource_folder


@functools.cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_folder("templates") / "measure"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def fill(template: str, **context: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(context)
