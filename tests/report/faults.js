// Returns, in words, all on the page that is cut, broken across lines, or written over.
() => {
  const faults = [];
  const shown = (part) => part.checkVisibility({ visibilityProperty: true });
  const outside = (box, frame) => box.left < frame.left - 1 || box.right > frame.right + 1;
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");

  for (const scroller of document.querySelectorAll(".scroller")) {
    const cue = scroller.closest("figure")?.querySelector(".swipe");
    const [inner, frame] = [scroller.firstElementChild, scroller].map((part) => part.getBoundingClientRect());
    if (outside(inner, frame) && !(cue && shown(cue))) faults.push(`no cue: ${scroller.textContent.trim().slice(0, 40)}`);
  }

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (const range = new Range(); texts.nextNode(); ) {
    const [node, parent] = [texts.currentNode, texts.currentNode.parentElement];
    if (parent.closest(".plot, script, noscript") || !shown(parent)) continue;
    let column = parent;
    while (getComputedStyle(column).display.startsWith("inline")) column = column.parentElement;
    const [room, frame] = [column, parent.closest(".card, body")].map((part) => part.getBoundingClientRect());
    const boxesOf = ({ 0: text, index }, from = 0) => {
      range.setStart(node, from + index);
      range.setEnd(node, from + index + text.length);
      return [...range.getClientRects()];
    };
    const isBroken = (boxes) => boxes.at(-1).top > boxes[0].top + 2;
    // A cell is as wide as the browser makes it, so only the table's width excuses a break.
    const most = (parent.closest("table")?.getBoundingClientRect() ?? room).width;
    for (const word of node.data.matchAll(/\S+/g)) {
      const boxes = boxesOf(word);
      if (boxes.some((box) => outside(box, room) || outside(box, frame))) faults.push(`cut: ${word[0]}`);
      if (!isBroken(boxes) || boxes.reduce((sum, box) => sum + box.width, 0) > most - 30) continue;
      // A sentence may break at a hyphen or a sign. A name in a cell of its own may not.
      const pieces = word[0].matchAll(parent.matches("td:not(.long)") ? /.+/g : /[\p{L}\p{N}_]+([.,]\d+)*/gu);
      if ([...pieces].some((piece) => isBroken(boxesOf(piece, word.index)))) faults.push(`broken: ${word[0]}`);
    }
  }

  for (const plot of document.querySelectorAll(".plot")) {
    const frame = plot.getBoundingClientRect();
    if (!plot.querySelector(".point, .js-line, .y-axis")) faults.push(`empty: ${plot.ariaLabel}`);
    if (plot._fullLayout._size.w < 0.4 * plot._fullLayout.width || plot._fullLayout._size.h < 60)
      faults.push(`squeezed: ${plot.ariaLabel}`);
    if (plot.querySelector(".legend .scrollbar")?.getAttribute("height") > 0) faults.push(`legend scrolls: ${plot.ariaLabel}`);
    const labels = [...plot.querySelectorAll("text:not(.axis-extent-top-text, .axis-extent-bottom-text)")]
      .filter((label) => label.textContent.trim() && shown(label))
      .map((label) => [label.textContent, label.getBoundingClientRect()]);
    for (const [index, [text, box]] of labels.entries()) {
      if (text.includes("…") || outside(box, frame) || box.top < frame.top - 1 || box.bottom > frame.bottom + 1)
        faults.push(`cut in a figure: ${text}`);
      for (const [other, next] of labels.slice(index + 1)) {
        const across = Math.min(box.right, next.right) - Math.max(box.left, next.left);
        const down = Math.min(box.bottom, next.bottom) - Math.max(box.top, next.top);
        if (across > 1 && down > 3) faults.push(`overlap: ${text} | ${other}`);
      }
    }
  }
  return faults;
}
