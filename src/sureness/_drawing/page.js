"use strict";
(async () => {
  const specs = JSON.parse(document.getElementById("figures").textContent);
  const touch = matchMedia("(pointer: coarse)").matches;
  const config = {
    responsive: true,
    displaylogo: false,
    showTips: false,
    displayModeBar: touch ? false : "hover",
    modeBarButtons: [["toImage", "resetScale2d"]],
    toImageButtonOptions: { filename: "sureness", scale: 2 },
    // Plotly's default of 2 thins the rows' lines to a haze.
    plotGlPixelRatio: devicePixelRatio > 1 ? 1.5 : 1,
  };
  document.querySelectorAll(".rows table").forEach(addSorting);
  preparePrinting();
  for (const [index, plot] of document.querySelectorAll(".plot").entries()) {
    const { data, layout, slider, lighting } = specs[index];
    // A finger on a figure should scroll the page, not zoom the figure.
    if (touch) layout.dragmode = false;
    // But a finger on an axis brushes, which scrolling would cut short.
    const brush = (event) => event.target.closest(".axis-brush") && event.preventDefault();
    plot.addEventListener("touchmove", brush, { capture: true, passive: false });
    // One figure at a time, so that the answer can be read and scrolled meanwhile.
    await new Promise((resume) => setTimeout(resume));
    try {
      await Plotly.newPlot(plot, data, layout, config);
      // On a phone a legend takes many lines, which must not come out of the figure.
      const legend = plot.querySelector(".legend")?.getBBox().height ?? 0;
      if (legend > 60) {
        plot.style.height = `${layout.height + legend - 30}px`;
        await Plotly.relayout(plot, { height: layout.height + legend - 30 });
      }
      if (slider) addSlider(plot, slider);
      if (lighting) addLighting(plot, lighting);
    } catch (error) {
      plot.textContent = "This browser could not draw the figure.";
      reportError(error);
    }

    const scroller = plot.parentElement;
    new ResizeObserver(() => {
      scroller.nextElementSibling.hidden = scroller.scrollWidth <= scroller.clientWidth + 1;
    }).observe(scroller);
  }
  document.body.classList.add("drawn");
})();
