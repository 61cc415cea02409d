"use strict";
// Keeps a name such as to-label.csv on one line. One that is too long for that breaks between its words.
function keepNamesWhole() {
  const isName = (text) => /\w-\w|\w{33}/.test(text);
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (texts.nextNode()) nodes.push(texts.currentNode);
  for (const node of nodes) {
    if (node.parentElement.matches("script, noscript") || !isName(node.data)) continue;
    const parts = node.data.split(/(\s+)/).map((text) => {
      if (!isName(text)) return text;
      const name = Object.assign(document.createElement("span"), { className: "whole" });
      for (const word of text.split(/(?<=_)/)) name.append(word, document.createElement("wbr"));
      name.lastChild.remove();
      return name;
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
