// How far the page has come, as the fields of settling.Progress.
() => {
  const aside = /^(script|style|noscript|nav|header|footer|aside|dialog|svg|select)$/;
  const waiting = document.body ? [document.body] : [];
  let length = 0;
  let isBusy = false;
  while (waiting.length) {
    const node = waiting.pop();
    if (node.nodeType === Node.TEXT_NODE) length += node.data.trim().length;
    else if (!aside.test(node.localName) && !node.hidden) {
      isBusy ||= node.ariaBusy === "true";
      if (node.shadowRoot) waiting.push(node.shadowRoot);
      for (let child = node.firstChild; child; child = child.nextSibling) waiting.push(child);
    }
  }
  return [document.readyState !== "loading", length, isBusy];
}
