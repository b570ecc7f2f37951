"""Knows the pages whose markup can be taken at its word: manuals, and pages with no site template."""

import re

from fetchway.extraction.html.page import VisiblePage

_GENERATOR = re.compile(
    "sphinx|docutils|mkdocs|docusaurus|vitepress|vuepress|starlight|mdbook|gitbook|antora|asciidoc|docbook"
    "|doxygen|javadoc|rustdoc|texi|makeinfo|docfx|typedoc|exdoc|pdoc|pkgdown|mintlify",
    re.IGNORECASE,
)
# Many generators do not name themselves, but their classes do.
_GENERATED_CLASSES = (
    "sphinxsidebar rst-content toctree-wrapper bd-article md-typeset theme-doc-markdown vp-doc navheader "
    "refentry headertitle docblock"
)
# A site's template brings many classes, and meta tags for search engines and social networks.
_FEW_META_TAGS = 7
_MOST_CLASSES_WITH_FEW_TAGS = 60
_MOST_CLASSES = 5
# Some generators give each entry a class of its own.
_SERIAL = re.compile(r"[:\d]\S*")


def is_plain(page: VisiblePage) -> bool:
    tags = page.metadata.tags
    if _GENERATOR.search(tags.get("generator", "")):
        return True
    has_few_tags = len(tags) <= _FEW_META_TAGS and not any(
        name.startswith(("og:", "twitter:")) for name in tags
    )
    most = _MOST_CLASSES_WITH_FEW_TAGS if has_few_tags else _MOST_CLASSES
    labels = {box.label for box in page.layout.boxes}
    if not set(_GENERATED_CLASSES.split()).isdisjoint(" ".join(labels).split()):
        return True
    seen, kinds = set(), set()
    for box in page.layout.boxes:
        if (classes := box.element.attr("class")) and classes not in seen:
            seen.add(classes)
            kinds.add(_SERIAL.sub("", classes))
            if len(kinds) > most:
                return False
    return True
