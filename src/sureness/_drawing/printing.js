"use strict";
// A figure can't be redrawn in time for the printer, so the page keeps its width and is scaled.
function preparePrinting() {
  const PAPER = 700; // pixels across A4 or Letter, inside the margins
  let opened = [];
  function measure() {
    if (matchMedia("print").matches) return;
    const { style, clientWidth } = document.body;
    style.setProperty("--width", `${clientWidth}px`);
    style.setProperty("--shrink", Math.min(1, PAPER / clientWidth));
    for (const scroller of document.querySelectorAll("figure .scroller")) {
      scroller.style.setProperty("--drawn", `${scroller.firstElementChild.offsetWidth}px`);
      scroller.style.setProperty("--fit", scroller.clientWidth / scroller.firstElementChild.offsetWidth);
    }
  }
  measure();
  addEventListener("resize", measure);
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details:not([open])")];
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => opened.forEach((fold) => (fold.open = false)));
}
