"""The MkDocs plug-in, which draws each image that is a `.drawio` file."""

import html
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.utils import copy_file

from tftool.gate.docs_site import DocsSite, drawio_reference

_IMAGE = re.compile(
    r"""(?P<start><img\b[^>]*?\ssrc=(?P<quote>["']))(?P<address>.*?)(?=(?P=quote))"""
)
_LOG = get_plugin_logger("tftool")


class PluginSettings(base.Config):
    """The plug-in's options in `mkdocs.yml`."""

    stencils = config_options.Type(str, default="")


class DiagramsPlugin(BasePlugin[PluginSettings]):
    """Draws the images of each page, and warns of stale diagrams."""

    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        """Warn of each configured diagram that is stale."""
        for warning in self._site(config).stale_diagrams():
            _LOG.warning(warning)

    def on_page_content(
        self, content: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> str:
        """Point each such image at its picture, which goes beside the file in the site."""

        def drawn(image: re.Match[str]) -> str:
            if not (reference := drawio_reference(html.unescape(image["address"]))):
                return image[0]
            address, shown_page = reference
            # The address is a URL, and plug-ins may give a file a place that is not its source's.
            root = urlsplit(config.site_url or "/").path or "/"
            url = urljoin(root + page.url, address)
            place = unquote(url.removeprefix(root).lstrip("/"))
            file = next((each for each in files if each.dest_uri == place), None)
            if not file or not file.abs_src_path:
                _LOG.warning(f"{page.file.src_uri}: There is no diagram at {address}.")
                return image[0]
            picture, warnings = self._site(config).picture(
                Path(file.abs_src_path), shown_page, ".svg"
            )
            for warning in warnings:
                _LOG.warning(f"{page.file.src_uri}: {warning}")
            if not picture:
                return image[0]
            copy_file(str(picture), str(Path(file.abs_dest_path).with_name(picture.name)))
            beside = posixpath.join(posixpath.dirname(address), picture.name)
            return image["start"] + html.escape(beside)

        return _IMAGE.sub(drawn, content)

    def _site(self, config: MkDocsConfig) -> DocsSite:
        folder = Path(config.config_file_path or "mkdocs.yml").parent
        cache = folder / ".cache" / "plugin" / "tftool"
        return DocsSite(folder=folder, cache=cache, stencils=self.config.stencils)
