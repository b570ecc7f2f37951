"""Turns Debian's HTML manuals into labelled pages: each generator's main container is the reference.

    python -m training.manuals --packages
    python -m training.manuals ROOT OUTPUT

Both deal with the manuals that were used in development, or with `--held-out` those that were not. A
held-out manual that prompts a change moves to the others.

ROOT holds the packages, unpacked with `dpkg -x`. OUTPUT gets the pages, in the layout that `training.corpus`
reads. The reference comes from lxml alone, not from the extractor.
"""

import argparse
import gzip
import hashlib
import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

import lxml.html
from lxml.html import HtmlElement

from training.corpus import words

RANDOM_PAGES = 48
MIN_WORDS = 30
MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Manual:
    name: str
    package: str
    folder: str  # under usr/share
    container: str  # XPath
    navigation: str = ""  # XPath of what, inside the container, is not content
    title: str = ""  # XPath of the page's title, where that is not its first heading
    drawn: int = RANDOM_PAGES
    always: tuple[str, ...] = ()  # pages that are in every sample


def _classed(*names: str) -> str:
    tests = (f"contains(concat(' ', normalize-space(@class), ' '), ' {name} ')" for name in names)
    return f"//*[{' or '.join(tests)}]"


_MAIN = "//*[@role='main']"
_DOCBOOK_BARS = _classed("navheader", "navfooter")

MANUALS = (
    Manual(
        name="sphinx-python",
        package="python3.11-doc",
        folder="doc/python3.11/html",
        container=_MAIN,
        always=("c-api/buffer.html",),
    ),
    Manual(
        name="sphinx-django",
        package="python-django-doc",
        folder="doc/python-django-doc/html",
        container=_classed("yui-g"),
        always=("ref/models/querysets.html", "ref/models/fields.html", "topics/auth/default.html"),
    ),
    Manual(
        name="sphinx-classic",
        package="python-psycopg2-doc",
        folder="doc/python-psycopg2-doc/html",
        container=_MAIN,
    ),
    Manual(
        name="sphinx-alabaster",
        package="python-requests-doc",
        folder="doc/python-requests-doc/html",
        container=_MAIN,
    ),
    Manual(name="sphinx-rtd", package="libcbor-doc", folder="doc/libcbor-doc/html", container=_MAIN),
    Manual(
        name="sphinx-pydata",
        package="python-traitlets-doc",
        folder="doc/python-traitlets-doc/html",
        container="//main",
        navigation=_classed("prev-next-area"),
    ),
    Manual(
        name="docbook-postgresql",
        package="postgresql-doc-15",
        folder="doc/postgresql-doc-15/html",
        container="//body",
        navigation=_DOCBOOK_BARS,
        always=(
            "sql-select.html",
            "runtime-config-wal.html",
            "pgbench.html",
            "index.html",
            "sql-commands.html",
            "tutorial.html",
        ),
    ),
    Manual(
        name="docbook-debian",
        package="debian-reference-en",
        folder="debian-reference",
        container="//body",
        navigation=_DOCBOOK_BARS,
    ),
    Manual(
        name="doxygen",
        package="libjsoncpp-doc",
        folder="doc/libjsoncpp-doc",
        container=f"{_classed('headertitle')} | //body/div[@class='contents']",
        navigation=_classed("permalink", "icona", "levels"),
        title="//div[@class='headertitle']/div[@class='title']",
    ),
    Manual(
        name="texinfo",
        package="r-doc-html",
        folder="R/doc/manual",
        container="//body",
        navigation=_classed("header"),
    ),
    Manual(name="mkdocs", package="mkdocs-doc", folder="doc/mkdocs/html", container=_MAIN),
    Manual(
        name="mkdocs-rtd", package="python-typer-doc", folder="doc/python-typer-doc/html", container=_MAIN
    ),
    Manual(
        name="mkdocs-material",
        package="mkdocs-literate-nav-doc",
        folder="doc/mkdocs-literate-nav-doc/html",
        container="//article",
        navigation=_classed("md-content__button"),
    ),
    Manual(
        name="asciidoc",
        package="git-doc",
        folder="doc/git-doc",
        container="//body/div[@id='header' or @id='content']",
    ),
    Manual(
        name="rustdoc",
        package="cargo-doc",
        folder="doc/cargo/doc",
        container="//*[@id='main-content']",
        navigation=_classed("out-of-band", "srclink", "hideme", "notable-traits"),
    ),
    Manual(
        name="haddock",
        package="libghc-lens-doc",
        folder="doc/libghc-lens-doc/html",
        container="//*[@id='content']",
        navigation="//*[@id='synopsis' or @id='table-of-contents'] | //a[@class='link' or @class='selflink']",
        title="//*[@id='module-header']/p[@class='caption']",
    ),
    Manual(
        name="sphinx-furo",
        package="python-structlog-doc",
        folder="doc/python-structlog-doc/html",
        container=_MAIN,
    ),
    Manual(
        name="mkdocs-rest",
        package="python-djangorestframework-doc",
        folder="doc/python3-djangorestframework/html",
        container="//*[@id='main-content']",
        navigation=_classed("github"),
    ),
    Manual(
        name="gtk-doc",
        package="libglib2.0-doc",
        folder="gtk-doc/html",
        container="//body",
        navigation=_classed("navigation", "footer"),
    ),
    Manual(
        name="javadoc",
        package="libcommons-lang3-java-doc",
        folder="doc/libcommons-lang3-java/api",
        container="//main",
        navigation=_classed("table-tabs"),
    ),
    Manual(
        name="httpd",
        package="apache2-doc",
        folder="doc/apache2-doc/manual/en",
        container="//*[@id='page-content']",
        navigation=f"//*[@id='quickview'] | {_classed('toplang', 'top', 'permalink')}",
    ),
    Manual(
        name="rdoc",
        package="ruby-rubymail-doc",
        folder="doc/ruby-rubymail-doc",
        container="//main",
        navigation=_classed("method-click-advice", "method-source-code"),
    ),
    Manual(
        name="latex2html",
        package="gnuplot-doc",
        folder="doc/gnuplot/htmldocs",
        container="//body",
        navigation=_classed("navigation"),
    ),
)


def _further(name: str, package: str, folder: str, container: str, navigation: str = "") -> Manual:
    return Manual(name, package, folder, container, navigation, drawn=16)


def _held_out(name: str, package: str, folder: str, container: str, navigation: str = "") -> Manual:
    return Manual(name, package, folder, container, navigation, drawn=32)


_CONTENT = "//*[@id='content']"

FURTHER_MANUALS = (
    _further("mdbook", "rust-doc", "doc/rust-doc/html/reference", "//main"),
    _further("quickbook", "libboost1.74-doc", "doc/libboost1.74-doc/doc/html", "//body", "//body/table"),
    _further("odoc", "libcalendar-ocaml-doc", "doc/libcalendar-ocaml/_html", "//body", "//nav"),
    _further("gi-docgen", "libpango1.0-doc", "doc/libpango1.0-doc/reference/Pango", "//*[@id='main']"),
    _further("yard", "yard-doc", "doc/yard/doc", _CONTENT, "//pre[@class='lines']"),
    _further("erlang", "erlang-doc", "doc/erlang-doc/lib/stdlib-4.2", _CONTENT, _classed("footer")),
    _further(
        "qdoc",
        "qtbase5-doc-html",
        "qt5/doc/qtcore",
        _classed("mainContent"),
        _classed("sidebar", "naviNextPrevious"),
    ),
    _further("sqlite", "sqlite3-doc", "doc/sqlite3", "//body", "//body/div[@class='nosearch']"),
    _further("node", "nodejs-doc", "doc/nodejs/api", "//*[@id='apicontent']"),
    _further(
        "texi2html", "zsh-doc", "doc/zsh-common/html", "//body", "//table[@class='header'] | //body//font"
    ),
    _further("pydoctor", "twisted-doc", "doc/twisted-doc/html/api", "//*[@id='main']"),
    _further(
        "sphinx-book",
        "python-dask-doc",
        "doc/python-dask-doc/html",
        "//*[@id='main-content']",
        _classed("prev-next-area", "prev-next-bottom", "onlyprint"),
    ),
    _further("nim", "nim-doc", "doc/nim/html", f"//h1[@class='title'] | {_CONTENT}"),
    _further("ant", "ant-doc", "doc/ant/manual/Tasks", "//body"),
    _further(
        "exim", "exim4-doc-html", "doc/exim4-doc-html/spec_html", "//*[@id='chapter' or @class='chapter']"
    ),
    _further("postfix", "postfix-doc", "doc/postfix/html", "//body"),
    _further("pod", "libapache2-mod-perl2-doc", "doc/libapache2-mod-perl2-doc/docs/2.0", "//body"),
    _further("tomcat", "tomcat10-docs", "tomcat10-docs/docs", _CONTENT),
    _further("ldoc", "lua-penlight-dev", "doc/lua-penlight-dev/docs", _CONTENT),
    _further("asciidoctor", "ccache", "doc/ccache", "//body/div[@id='header' or @id='content']"),
    _further("scribble", "racket-doc", "doc/racket", _classed("main"), _classed("navsettop", "navsetbottom")),
    _further(
        "scaladoc",
        "scala-doc",
        "doc/scala-2.11/api/library/scala",
        "//body",
        "//*[@id='mbrsel' or @id='footer' or @id='inheritedMembers' or @id='groupedMembers']",
    ),
    _further("swi-prolog", "swi-prolog-doc", "swi-prolog/doc/Manual", "//body", _classed("navigate")),
    _further("slurm", "slurm-wlm-doc", "doc/slurm-wlm/html", _classed("content")),
    _further("ikiwiki", "ikiwiki", "doc/ikiwiki/html", _CONTENT),
    _further("fpdoc", "fp-docs-3.2.2", "doc/fp-docs/3.2.2/fcl", "//body", _classed("bar")),
    _further("doctools", "tcllib", "doc/tcllib/html", _classed("doctools")),
    _further("ocamldoc", "libocamlnet-ocaml-doc", "doc/libocamlnet-ocaml", "//body", _classed("navbar")),
    _further(
        "gapdoc",
        "gap-doc",
        "gap/doc/ref",
        "//body",
        "//*[starts-with(@class, 'chlink') or @id='mathjaxlink' or @class='foot']",
    ),
    _further("imagemagick", "imagemagick-6-doc", "doc/imagemagick-6-common/html/www", "//main"),
    _further("cups", "cups-server-common", "cups/doc-root/help", "//body"),
    _further(
        "linuxdoc", "bird2-doc", "doc/bird2", "//body", "//body/a[.='Next' or .='Previous' or .='Contents']"
    ),
    _further(
        "handbook", "debian-handbook", "doc/debian-handbook/html/en-US", "//body/div[not(@id='banner')]"
    ),
)

HELD_OUT_MANUALS = (
    _held_out(
        "fltk",
        "fltk1.3-doc",
        "doc/fltk1.3-doc/HTML",
        _classed("headertitle", "contents"),
        _classed("permalink", "icona", "levels"),
    ),
    _held_out("freetype", "freetype2-doc", "doc/libfreetype-dev/reference", "//article"),
    _held_out("gimp", "gimp-help-en", "gimp/2.0/help/en", "//body", _DOCBOOK_BARS),
    _held_out("libvirt", "libvirt-doc", "doc/libvirt-doc/html", "//*[@id='body']"),
    _held_out("ntpsec", "ntpsec-doc", "doc/ntpsec-doc/html", "//body/div[@id='header' or @id='content']"),
    _held_out("octave", "octave-doc", "doc/octave/octave.html", "//body", _classed("header")),
    _held_out("povray", "povray-doc", "doc/povray/html", _classed("Content"), _classed("HeaderFooter")),
    _held_out("privoxy", "privoxy", "doc/privoxy/user-manual", "//body", _classed("NAVHEADER", "NAVFOOTER")),
    _held_out("valgrind", "valgrind", "doc/valgrind/html", "//body/div[@class]"),
    _held_out("vim", "vim-doc", "doc/vim/html", "//body/h1 | //body/pre"),
    _held_out("wireshark", "wireshark-doc", "doc/wireshark/wsug_html_chunked", "//body", _DOCBOOK_BARS),
    _held_out("xapian", "xapian-doc", "doc/xapian-doc", "//body/div[@class='document']"),
)

# Search forms, lists of every symbol and highlighted source files are not the manual's text.
_NOT_TEXT = re.compile(
    r"(^|/)(_modules|_static|src|src-html|class-use)/"
    r"|genindex|modindex|search\.html|404\.html|_source\.html|doc-index"
)
_UNSEEN = (
    "//script | //style | //template | //noscript | //button | //select | //svg | //*[@hidden]"
    " | //*[contains(translate(@style, ' ', ''), 'display:none')]"
    " | //*[contains(translate(@style, ' ', ''), 'clip:rect(0,0,0,0)')]"
    f" | {_classed('headerlink', 'viewcode-link', 'linenos', 'lineno', 'listing_lines', 'sr-only', 'ttc')}"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    *_HEADINGS, "address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div",
    "dl", "dt", "figcaption", "figure", "header", "hr", "li", "ol", "p", "pre", "section", "summary", "table",
    "td", "th", "tr", "ul",
)  # fmt: skip


@dataclass(frozen=True)
class Reference:
    text: str
    title: str | None
    headings: list[str]
    terms: list[str]
    code_blocks: list[str]
    link_share: float


def read_reference(html: bytes, manual: Manual) -> Reference | None:
    """What the page's main container shows, or None if it has no such container."""
    # Left alone, lxml reads a page that declares no encoding as Latin-1.
    encoding = None if b"charset" in html[:2000].lower() else "utf-8"
    root = lxml.html.document_fromstring(html, parser=lxml.html.HTMLParser(encoding=encoding, huge_tree=True))
    for element in root.xpath(f"{_UNSEEN} | {manual.navigation}" if manual.navigation else _UNSEEN):
        element.drop_tree()
    found = root.xpath(manual.container)
    containers = [
        element for element in found if not any(outer in found for outer in element.iterancestors())
    ]
    if not containers:
        return None
    _break_lines(root)

    def texts(*tags: str) -> list[str]:
        elements = (element for container in containers for element in container.iter(*tags))
        # lxml can nest the rest of a list inside a term that has no end tag. Code in two `pre` counts once.
        outer = (element for element in elements if element.tag != "pre" or element.find(".//pre") is None)
        shown = (_text(element) for element in outer if element.find(".//dt") is None)
        return [text for text in shown if words(text)]

    text = "\n".join(_text(container) for container in containers)
    headings = texts(*_HEADINGS)
    titles = [_text(element) for element in root.xpath(manual.title)] if manual.title else headings
    return Reference(
        text=text,
        title=titles[0].replace("\n", " ") if titles else None,
        headings=headings,
        terms=texts("dt"),
        code_blocks=texts("pre"),
        link_share=sum(map(len, texts("a"))) / max(len(text), 1),
    )


def _break_lines(root: HtmlElement) -> None:
    # Style sheets set rustdoc's fields and Doxygen's labels apart.
    set_apart = root.xpath("//span[starts-with(@id, 'structfield.') or @class='mlabel']")
    for element in [*root.iter(*_BLOCKS), *set_apart]:
        element.text = "\n" + (element.text or "")
        element.tail = "\n" + (element.tail or "")
    for element in root.iter("sup", "sub"):
        element.text = " " + (element.text or "")


def _text(element: HtmlElement) -> str:
    lines = (" ".join(line.split()) for line in element.text_content().splitlines())
    return "\n".join(line for line in lines if line)


def sample_pages(folder: Path, manual: Manual) -> dict[str, Reference]:
    """A seeded sample by path. The longest pages and the most like a table of contents each add an eighth."""
    paths = sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.html")
        if path.is_file() and not path.is_symlink() and 0 < path.stat().st_size <= MAX_BYTES
    )
    paths = [path for path in paths if not _NOT_TEXT.search(path)]
    random.Random(manual.name).shuffle(paths)
    longest = sorted(paths, key=lambda path: -(folder / path).stat().st_size)[: manual.drawn // 8]

    def readable(candidates: list[str]) -> dict[str, Reference]:
        references = {path: read_reference((folder / path).read_bytes(), manual) for path in candidates}
        return {
            path: found for path, found in references.items() if found and len(words(found.text)) >= MIN_WORDS
        }

    pool = readable(paths[: 3 * manual.drawn])
    drawn, rest = list(pool)[: manual.drawn], list(pool)[manual.drawn :]
    contents = sorted(rest, key=lambda path: -pool[path].link_share)[: manual.drawn // 8]
    return {path: pool[path] for path in drawn + contents} | readable([*longest, *manual.always])


def write_page(output: Path, manual: Manual, path: str, html: bytes, reference: Reference) -> None:
    name = f"{manual.name}--{path.removesuffix('.html').replace('/', '_')}"
    record = {
        # One site for each manual, and nothing in the address that hints at documentation.
        "url": f"https://site-{_digest(manual.name)}.example/{_digest(path)}",
        "ground_truth": {
            "title": reference.title,
            "main_content": reference.text,
            "headings": reference.headings,
            "terms": reference.terms,
            "code_blocks": reference.code_blocks,
        },
        "_internal": {"page_type": {"primary": "documentation"}, "manual": manual.name, "path": path},
    }
    for kind in ("html", "ground-truth"):
        (output / kind).mkdir(parents=True, exist_ok=True)
    (output / "html" / f"{name}.html.gz").write_bytes(gzip.compress(html, compresslevel=3, mtime=0))
    (output / "ground-truth" / f"{name}.json").write_text(
        json.dumps(record, ensure_ascii=False), encoding="utf-8"
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("root", type=Path, nargs="?")
    parser.add_argument("output", type=Path, nargs="?")
    parser.add_argument("--packages", action="store_true", help="print the names of the Debian packages")
    parser.add_argument("--held-out", action="store_true", help="the manuals that development has not used")
    options = parser.parse_args()
    manuals = HELD_OUT_MANUALS if options.held_out else MANUALS + FURTHER_MANUALS
    if options.packages:
        print(*(manual.package for manual in manuals))
        return
    if not options.output:
        parser.error("give ROOT and OUTPUT")
    shared = options.root / "usr/share"
    if missing := [manual.package for manual in manuals if not (shared / manual.folder).is_dir()]:
        raise SystemExit(f"Not unpacked in {options.root}: {' '.join(missing)}")
    for manual in manuals:
        folder = shared / manual.folder
        pages = sample_pages(folder, manual)
        for path, reference in pages.items():
            write_page(options.output, manual, path, (folder / path).read_bytes(), reference)
        print(f"{manual.name:20} {len(pages)} pages", flush=True)


if __name__ == "__main__":
    main()
