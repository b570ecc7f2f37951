// The page as a person would get it, as [address, HTML]. The HTML is null past `limit` characters.
// Shadow trees are flattened. What styles hide is marked `hidden`, and extraction then tells tabs from traps.
(limit) => {
  const isTransparent = (colour) => /^rgba\(.*, 0\)$/.test(colour);

  const hidesBox = (element, style) => {
    if (style.display === "none") return true;
    if (style.display === "contents") return false;
    // What is about to fade or slide in is content.
    const isStill =
      style.transitionDuration === "0s" && style.animationName === "none" && style.transform === "none";
    if (style.opacity === "0" && isStill) return true;
    const isPlaced = style.position !== "static";
    const clips = style.overflow !== "visible";
    if (!isPlaced && !clips) return false;
    const box = element.getBoundingClientRect();
    const isOffPage = (box.right + scrollX < 0 && style.direction === "ltr") || box.bottom + scrollY < 0;
    if (isPlaced && isOffPage && isStill) return true;
    return (clips && box.width <= 1 && box.height <= 1) || style.clip === "rect(0px, 0px, 0px, 0px)";
  };

  const hidesText = (style) =>
    parseFloat(style.fontSize) < 2 || parseFloat(style.textIndent) < -999 || isTransparent(style.color);

  const childrenOf = (element) => {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
  };

  const inert = document.implementation.createHTMLDocument();
  const top = inert.createElement("div");
  const waiting = [[document.documentElement, top, {}]];
  let size = 0;
  while (waiting.length) {
    const [node, parent, around] = waiting.pop();
    if (node?.nodeType === Node.TEXT_NODE) {
      if ((size += node.length) > limit) return [location.href, null];
      if (!around.hidesText || !node.data.trim()) parent.append(node.data);
    } else if (node?.nodeType === Node.ELEMENT_NODE && !/^(style|noscript)$/.test(node.localName)) {
      if ((size += 2 * node.localName.length + 5) > limit) return [location.href, null];
      const copy = parent.appendChild(inert.importNode(node, false));
      // Inside what is hidden as a whole there is nothing more to tell.
      const inside = { isJudged: around.isJudged || /^(head|script|template|svg|math)$/.test(node.localName) };
      if (!inside.isJudged) {
        const style = getComputedStyle(node);
        const isInvisible = style.visibility !== "visible";
        const isRoot = node === document.documentElement || node === document.body;
        inside.isInvisible = isInvisible;
        // A gradient shows through letters that have no colour of their own.
        inside.isPainted = around.isPainted || style.backgroundClip === "text";
        inside.hidesText = hidesText(style) && !inside.isPainted;
        const isHidden = !isRoot && ((isInvisible && !around.isInvisible) || hidesBox(node, style));
        // Typeset formulas keep their source in a hidden copy.
        if (isHidden && node.firstElementChild?.localName !== "math") {
          if (!copy.hasAttribute("hidden")) copy.setAttribute("hidden", "");
          Object.assign(inside, { isJudged: true, hidesText: false });
        }
      }
      const children = childrenOf(node);
      for (let index = children.length; index--; ) waiting.push([children[index], copy, inside]);
    }
  }
  const html = `<!doctype html>${top.innerHTML}`;
  return [location.href, html.length > limit ? null : html.toWellFormed()];
}
