"use strict";
// Keeps a name such as to-label.csv on one line. One that is too long for that breaks between its words.
function keepNamesWhole() {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (texts.nextNode()) nodes.push(texts.currentNode);
  for (const node of nodes) {
    // A heading that may wrap leaves room for more columns.
    const name = node.parentElement.closest("th") ? /\w[-_]\w/ : /\w-\w|\w{33}/;
    if (node.parentElement.matches("script, noscript") || !name.test(node.data)) continue;
    const parts = node.data.split(/(\s+)/).map((text) => {
      if (!name.test(text)) return text;
      const whole = Object.assign(document.createElement("span"), { className: "whole" });
      for (const word of text.split(/(?<=_)/)) whole.append(word, document.createElement("wbr"));
      whole.lastChild.remove();
      return whole;
    });
    node.replaceWith(...parts);
  }
}

// Plotly can't wrap a tick of parallel coordinates, so the page puts the lines in itself.
function wrapTicks(plot, linesByAxis) {
  const LINE = 12;
  for (const axis of plot.querySelectorAll(".y-axis")) {
    const whole = new Map(linesByAxis[plot.data[0].dimensions[axis.__data__.visibleIndex].name]);
    for (const tick of axis.querySelectorAll(".tick text")) {
      const lines = whole.get(tick.textContent);
      if (!lines || tick.children.length) continue;
      tick.replaceChildren();
      for (const [index, line] of lines.entries()) {
        const span = tick.appendChild(document.createElementNS(tick.namespaceURI, "tspan"));
        span.setAttribute("x", tick.getAttribute("x"));
        span.setAttribute("dy", index ? LINE : 4 - (LINE * (lines.length - 1)) / 2);
        span.textContent = line;
      }
    }
  }
}
