"use strict";
// Lets a reader choose the rows, and shows their chance and cost as `Plan` works them out.
function addSlider(plot, spec) {
  const form = plot.closest("figure").querySelector(".slider");
  const [range, box] = form.querySelectorAll("input");
  const output = form.querySelector("output");
  const count = (value, digits = 0) =>
    value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });

  function chanceAt(points, rows) {
    const after = points.findIndex(([size]) => size >= rows);
    if (after <= 0) return points.at(after)[1];
    const [[small, low], [large, high]] = [points[after - 1], points[after]];
    const share = Math.log(rows / small) / Math.log(large / small);
    return low + share * (high - low);
  }

  function show(rows) {
    const chances = spec.curves.map(({ points }) => chanceAt(points, rows));
    const words = chances.map((chance, index) => {
      const percent = chance < 0.01 ? "under 1%" : chance > 0.99 ? "over 99%" : `${Math.round(100 * chance)}%`;
      return spec.curves[index].name ? `${spec.curves[index].name} ${percent}` : percent;
    });
    const more = rows - spec.atHand;
    const cost = spec.price * more;
    const price = spec.price === null ? "" : `, which costs ${spec.currency}${count(cost, cost < 100 ? 2 : 0)}`;
    const need = more > 0 ? `That is ${count(more)} more ${more > 1 ? "rows" : "row"} than you have${price}.` : "You have that many.";
    output.textContent = `Chance: ${words.join(", ")}. ${need}`;
    range.setAttribute("aria-valuetext", `${count(rows)} rows`);
    const inside = spec.least <= rows && rows <= spec.most;
    Plotly.restyle(plot, { x: [chances.map(() => rows)], y: [chances], visible: inside }, plot.data.length - 1);
  }

  const span = Math.log(spec.most / spec.least);
  const place = (rows) => (range.value = (range.max * Math.log(rows / spec.least)) / span);
  range.addEventListener("input", () => {
    box.value = Math.round(spec.least * Math.exp((span * range.value) / range.max));
    show(box.valueAsNumber);
  });
  box.addEventListener("input", () => {
    if (box.validity.valid && !box.value.includes(".")) {
      place(box.valueAsNumber);
      show(box.valueAsNumber);
    } else {
      output.textContent = "Type a whole number of rows, in digits alone, from 1 to 1,000,000,000.";
      Plotly.restyle(plot, { visible: false }, plot.data.length - 1);
    }
  });
  const ring = { symbol: "circle-open", size: 20, color: "#1c2430", line: { width: 2 } };
  Plotly.addTraces(plot, { x: [], y: [], mode: "markers", marker: ring, showlegend: false, hoverinfo: "skip" });
  place((box.value = spec.start));
  show(spec.start);
  form.hidden = false;
}
