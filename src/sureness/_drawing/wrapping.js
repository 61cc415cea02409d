"use strict";
// Lets a name too long for a phone break between its words, and not inside one.
function breakAtUnderscores() {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const long = [];
  while (texts.nextNode()) {
    const node = texts.currentNode;
    if (!node.parentElement.matches("script, noscript") && /\w{33}/.test(node.data)) long.push(node);
  }
  for (const node of long) {
    const names = [...node.data.matchAll(/\w{33,}/g)];
    const places = names.flatMap((name) => [...name[0].matchAll(/_(?=[^_])/g)].map(({ index }) => name.index + index + 1));
    for (const place of places.reverse()) node.splitText(place).before(document.createElement("wbr"));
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
