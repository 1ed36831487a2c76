"""The Sphinx extension, which draws each image that is a `.drawio` file."""

from importlib.metadata import version
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from tftool.gate.docs_site import DocsSite, drawio_reference
from tftool.system.paths import relative_path

_BEFORE_IMAGES_ARE_COLLECTED = 400


def setup(app: Sphinx) -> dict[str, object]:
    """Register the extension. Sphinx calls this."""
    app.add_config_value("tftool_stencils", "", "env")
    app.connect("builder-inited", _check_diagrams)
    app.connect("doctree-read", _draw_images, priority=_BEFORE_IMAGES_ARE_COLLECTED)
    return {"version": version("tftool"), "parallel_read_safe": True, "parallel_write_safe": True}


def _site(app: Sphinx) -> DocsSite:
    return DocsSite(
        folder=Path(app.confdir),
        cache=Path(app.doctreedir, "tftool"),
        stencils=app.config.tftool_stencils,
    )


def _check_diagrams(app: Sphinx) -> None:
    _warn(_site(app).stale_diagrams())


def _draw_images(app: Sphinx, tree: nodes.document) -> None:
    for image in tree.findall(nodes.image):
        if not (reference := drawio_reference(image["uri"])):
            continue
        name, page = reference
        relative, absolute = app.env.relfn2path(name)
        app.env.note_dependency(relative)
        picture, warnings = _site(app).picture(Path(absolute), page, ".svg")
        _warn(warnings, image)
        if warnings:  # or a second strict build would pass
            app.env.note_reread()
        image.setdefault("alt", Path(name).stem)
        if picture:
            # Of the files that the star matches, each builder takes one that it can show.
            _site(app).picture(Path(absolute), page, ".png")
            image["uri"] = "/" + relative_path(picture.with_suffix(".*"), app.srcdir)


def _warn(warnings: list[str], location: nodes.Element | None = None) -> None:
    for warning in warnings:
        logging.getLogger(__name__).warning("%s", warning, location=location, type="tftool")
