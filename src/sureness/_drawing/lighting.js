"use strict";
// Lights up the rows of a brush or of a rule in parallel coordinates, and counts them.
function addLighting(plot, { strong, rules, undrawn, weights, stretches }) {
  const line = plot.closest("figure").querySelector(".lit");
  const [output, clear, back] = line.children;
  const buttons = [...document.querySelectorAll("[data-rule]")].filter((b) => rules[b.dataset.rule]);
  const [usual, overview] = [[...plot.data[0].line.color], plot.layout.shapes ?? []];
  // The colour scale has the pale colours, and then the same ones at full strength.
  const half = (plot.data[0].line.cmax + 0.5) / 2;
  const menu = plot.closest("figure").querySelector(".stretch select");
  let chosen = null;

  function brushOnly(place, range) {
    const ranges = plot.data[0].dimensions.map(({ name }, axis) => [
      `dimensions[${axis}].constraintrange`,
      name === place ? [range] : null,
    ]);
    Plotly.restyle(plot, Object.fromEntries(ranges), [0]);
  }

  function brushes() {
    return plot.data[0].dimensions
      .filter(({ constraintrange }) => constraintrange?.length)
      .map(({ name, values, constraintrange: ends }) => ({
        values: [...values, ...undrawn[name]],
        ranges: Array.isArray(ends[0]) ? ends : [ends],
      }));
  }

  async function show() {
    const [brushed, rule] = [brushes(), rules[chosen?.dataset.rule]];
    const ofRule = rule && new Set(rule.rows);
    const inside = (row) =>
      brushed.every(({ values, ranges }) => ranges.some(([low, high]) => low <= values[row] && values[row] <= high));
    const lit = weights.map((_, row) => (!ofRule || ofRule.has(row)) && inside(row));
    const active = Boolean(rule || brushed.length);
    const colours = active ? strong.map((shade, row) => shade - half * !lit[row]) : usual;
    const [count, total] = [weights.filter((_, row) => lit[row]), weights].map((each) =>
      Math.round(each.reduce((sum, weight) => sum + weight, 0)),
    );
    const about = weights.some((weight) => weight !== 1) ? "About " : "";
    const named = chosen?.dataset.rule === "otherwise" ? "no rule" : chosen?.textContent;
    const what = [brushed.length && "the ranges", named].filter(Boolean).join(" and ");
    const [some, all] = [count, total].map((rows) => rows.toLocaleString("en-US"));
    for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
    await Plotly.update(plot, { "line.color": [colours] }, { shapes: rule?.shapes ?? overview }, [0]);
    output.textContent = active ? `${about}${some} of the ${all} rows ${count === 1 ? "matches" : "match"} ${what}.` : "";
    clear.hidden = !active;
    back.hidden = !chosen;
  }

  plot.on("plotly_restyle", ([change]) => {
    if (Object.keys(change).some((key) => key.endsWith("constraintrange"))) setTimeout(show);
  });
  clear.addEventListener("click", () => {
    chosen = null;
    menu.selectedIndex = 0;
    brushOnly();
  });
  // The keyboard's way to brush.
  const choices = [[]];
  for (const [place, [column, named]] of stretches.entries()) {
    for (const [words, ...range] of named) {
      menu.add(new Option(`${column}: ${words}`));
      choices.push([String(place), range]);
    }
  }
  menu.addEventListener("change", () => brushOnly(...choices[menu.selectedIndex]));
  plot.addEventListener("pointerdown", () => (menu.selectedIndex = 0));
  for (const button of buttons) {
    button.disabled = false;
    const item = button.closest("li");
    let pressed;
    item.addEventListener("pointerdown", (event) => (pressed = event));
    item.addEventListener("click", async (event) => {
      const dragged = event.detail && pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > 5;
      if (dragged) return; // the reader is selecting the rule's text
      chosen = chosen === button ? null : button;
      await show();
      if (chosen) plot.parentElement.scrollIntoView({ block: "nearest" });
    });
  }
  back.addEventListener("click", () => {
    chosen.scrollIntoView({ block: "center" });
    chosen.focus();
  });
  // Bands are drawn for one order of axes, so those axes stay where they are.
  plot.classList.toggle("banded", Object.keys(rules).length > 0);
  clear.hidden = back.hidden = true;
  line.hidden = menu.parentElement.hidden = false;
}
