"""Declarative shadow DOM, flattened as a browser shows it."""

from collections import defaultdict

from turbohtml import Element, Node, Text


def attach_shadow(template: Element) -> None:
    """Replace the host's children by the template's, with each slot filled. What no slot takes is unseen."""
    host = template.parent
    if not isinstance(host, Element):
        return
    assigned: defaultdict[str, list[Node]] = defaultdict(list)
    for node in list(host):
        if node != template:
            node.extract()
            if isinstance(node, Element | Text):
                assigned[(node.attr("slot") or "") if isinstance(node, Element) else ""].append(node)
    template.replace_with(*[node for fragment in template for node in fragment])
    for slot in host.select("slot"):
        # Renamed, so that the hosts around this one do not fill it again.
        slot.tag = "span"
        if nodes := assigned.pop(slot.attr("name") or "", None):
            slot.clear()
            slot.extend(nodes)
