"use strict";
// Sorts a table of rows by the column whose heading is pressed: as numbers, if it holds only those.
function addSorting(table) {
  const collator = new Intl.Collator("en", { numeric: true });
  const headings = [...table.tHead.rows[0].cells];
  for (const [column, heading] of headings.entries()) {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...table.tBodies[0].rows].map((row) => [row.cells[column].textContent, row]);
      const numbers = rows.every(([text]) => !Number.isNaN(Number(text)));
      rows.sort(([a], [b]) => sign * (numbers ? a - b : collator.compare(a, b)));
      table.tBodies[0].replaceChildren(...rows.map(([, row]) => row));
    });
  }
}

// Stacks the cells of a table whenever its columns don't fit, so that none is out of sight.
function keepWhole(table) {
  const scroller = table.parentElement;
  const headings = [...table.tHead.rows[0].cells].map((heading) => heading.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex];
  function fit() {
    table.classList.remove("stacked");
    table.classList.toggle("stacked", scroller.scrollWidth > scroller.clientWidth);
  }
  fit();
  addEventListener("resize", fit);
}
