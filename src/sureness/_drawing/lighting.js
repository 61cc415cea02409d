"use strict";
// Lights up the rows of a brush or of a rule in parallel coordinates, and counts them.
function addLighting(plot, { strong, rules }) {
  const line = plot.closest("figure").querySelector(".lit");
  const [output, clear] = line.children;
  const buttons = [...document.querySelectorAll("[data-rule]")].filter((b) => rules[b.dataset.rule]);
  const [usual, overview] = [[...plot.data[0].line.color], plot.layout.shapes ?? []];
  // The colour scale has the pale colours, and then the same ones at full strength.
  const half = (plot.data[0].line.cmax + 0.5) / 2;
  let chosen = null;

  function brushes() {
    return plot.data[0].dimensions
      .filter(({ constraintrange }) => constraintrange?.length)
      .map(({ values, constraintrange: ends }) => ({ values, ranges: Array.isArray(ends[0]) ? ends : [ends] }));
  }

  async function show() {
    const [brushed, rule] = [brushes(), rules[chosen?.dataset.rule]];
    const ofRule = rule && new Set(rule.rows);
    const inside = (row) =>
      brushed.every(({ values, ranges }) => ranges.some(([low, high]) => low <= values[row] && values[row] <= high));
    const lit = strong.map((_, row) => (!ofRule || ofRule.has(row)) && inside(row));
    const active = Boolean(rule || brushed.length);
    const colours = active ? strong.map((shade, row) => shade - half * !lit[row]) : usual;
    const count = lit.filter(Boolean).length;
    const what = [chosen?.textContent, brushed.length && "the ranges"].filter(Boolean).join(" and ");
    const [some, all] = [count, lit.length].map((rows) => rows.toLocaleString("en-US"));
    for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
    await Plotly.update(plot, { "line.color": [colours] }, { shapes: rule?.shapes ?? overview }, [0]);
    output.textContent = active ? `${some} of the ${all} rows drawn ${count === 1 ? "matches" : "match"} ${what}.` : "";
    clear.hidden = !active;
  }

  plot.on("plotly_restyle", ([change]) => {
    if (Object.keys(change).some((key) => key.endsWith("constraintrange"))) setTimeout(show);
  });
  clear.addEventListener("click", () => {
    chosen = null;
    const none = plot.data[0].dimensions.map((_, axis) => [`dimensions[${axis}].constraintrange`, null]);
    Plotly.restyle(plot, Object.fromEntries(none), [0]);
  });
  for (const button of buttons) {
    button.disabled = false;
    button.closest("li").addEventListener("click", () => {
      if (!getSelection().isCollapsed) return; // the reader is copying the rule
      chosen = chosen === button ? null : button;
      show();
    });
  }
  // Bands are drawn for one order of axes, so those axes stay where they are.
  plot.classList.toggle("banded", rules.length > 0);
  clear.hidden = true;
  line.hidden = false;
}
