"""A PowerPoint deck, as a section for each slide that is shown."""

from functools import cache

from fetchway.extraction.office import drawings
from fetchway.extraction.office.package import Node, Package, choose_alternatives, is_true, name_of
from fetchway.extraction.office.reading_order import Box, in_reading_order

_SHAPES = ("{*}sp", "{*}graphicFrame", "{*}grpSp")
_TITLES = ("title", "ctrTitle")
# Half an inch, in the file's units.
_TOP_MARGIN = 457_200


def slides_text(package: Package) -> str:
    main = package.related("", "officeDocument") or "ppt/presentation.xml"

    @cache
    def placeholders(part: str | None, key: str) -> dict[str, Node]:
        shapes = package.xml(part).iter("{*}sp")
        return {found[key]: shape for shape in shapes if (found := _placeholder(shape))}

    parts = []
    has_text = False
    for number, entry in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        part = package.target(main, entry)
        if part is None:
            raise ValueError("A slide is missing.")
        root = package.xml(part)
        if not is_true(root.get("show", "1")):
            continue
        choose_alternatives(root)
        layout = package.related(part, "slideLayout")
        master = layout and package.related(layout, "slideMaster")
        slide = _Slide(package, part, placeholders(layout, "idx"), placeholders(master, "type"))
        texts = slide.blocks(root.find("{*}cSld/{*}spTree"))
        if notes := _notes(package.xml(package.related(part, "notesSlide"))):
            texts.append(f"Notes: {notes}")
        parts += [f"## Slide {number}: {slide.title}" if slide.title else f"## Slide {number}", *texts]
        has_text = has_text or bool(slide.title or texts)
    return "\n\n".join(parts) if has_text else ""


class _Slide:
    def __init__(self, package: Package, part: str, layout: dict[str, Node], master: dict[str, Node]) -> None:
        self._package, self._part, self._layout, self._master = package, part, layout, master
        self.title = ""

    def blocks(self, group: Node) -> list[str]:
        boxes = []
        margin = None
        for shape in group.iterchildren(*_SHAPES):
            if drawings.is_hidden(shape):
                continue
            models = self._models(shape)
            if not self.title and _placeholder(shape).get("type") in _TITLES:
                self.title = drawings.plain_text(shape)
                margin = min(_box([shape, *models], []).top, _TOP_MARGIN)
                continue
            if name_of(shape) == "grpSp":
                blocks = self.blocks(shape)
            else:
                styles = [style for model in models for style in model.iterfind("{*}txBody/{*}lstStyle")]
                blocks = drawings.as_markdown(drawings.shape_blocks(self._package, self._part, shape, styles))
            if blocks:
                boxes.append(_box([shape, *models], blocks))
        ordered = in_reading_order(boxes)
        if margin:
            # Reading starts at the title, so a running head in the margin above it comes last.
            ordered.sort(key=lambda box: box.height > 0 and box.top + box.height <= margin)
        return [block for box in ordered for block in box.blocks]

    def _models(self, shape: Node) -> list[Node]:
        """The shapes of the layout and the master from which a placeholder takes its place and style."""
        if not (own := _placeholder(shape)):
            return []
        in_layout = self._layout.get(own["idx"])
        kind = (own if in_layout is None else _placeholder(in_layout))["type"]
        in_master = self._master.get(kind, self._master.get("body"))
        return [model for model in (in_layout, in_master) if model is not None]


def _placeholder(shape: Node) -> dict[str, str]:
    found = shape.find("*/{*}nvPr/{*}ph")
    return {} if found is None else {"type": found.get("type", "body"), "idx": found.get("idx", "0")}


def _box(shapes: list[Node], blocks: list[str]) -> Box:
    for shape in shapes:
        for path in ("{*}xfrm", "{*}spPr/{*}xfrm", "{*}grpSpPr/{*}xfrm"):
            corner, size = shape.find(f"{path}/{{*}}off"), shape.find(f"{path}/{{*}}ext")
            if corner is not None and size is not None:
                stated = corner.get("x"), corner.get("y"), size.get("cx"), size.get("cy")
                left, top, width, height = (int(float(value or 0)) for value in stated)
                return Box(left, top, width, height, blocks)
    return Box(0, 0, 0, 0, blocks)


def _notes(page: Node) -> str:
    choose_alternatives(page)
    bodies = (shape for shape in page.iter("{*}sp") if _placeholder(shape).get("type") == "body")
    return " ".join(filter(None, map(drawings.plain_text, bodies)))
