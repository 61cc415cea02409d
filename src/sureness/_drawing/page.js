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
  keepNamesWhole();
  document.querySelectorAll(".rows table").forEach(addSorting);
  document.querySelectorAll("table").forEach(keepWhole);
  preparePrinting();
  for (const [index, plot] of document.querySelectorAll(".plot").entries()) {
    const { data, layout, slider, lighting, ticks } = specs[index];
    const { height } = layout;
    delete layout.height; // the element has it, and a figure with a size of its own is never resized
    // Plotly would scroll a long legend, and so hide most of it.
    layout.legend = { ...layout.legend, maxheight: 10000 };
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
      const fit = async () => {
        if (ticks) wrapTicks(plot, ticks);
        const legend = Math.round(plot.querySelector(".legend")?.getBBox().height ?? 0);
        const needed = legend > 60 ? height + legend - 30 : height;
        if (plot.style.height === `${needed}px`) return;
        plot.style.height = `${needed}px`;
        await Plotly.relayout(plot, { autosize: true });
      };
      plot.on("plotly_afterplot", fit);
      await fit();
      if (slider) addSlider(plot, slider);
      if (lighting) addLighting(plot, lighting);
    } catch (error) {
      plot.textContent = "This browser could not draw the figure.";
      reportError(error);
    }

    const scroller = plot.parentElement;
    new ResizeObserver(() => {
      plot.closest("figure").querySelector(".swipe").hidden = scroller.scrollWidth <= scroller.clientWidth + 1;
    }).observe(scroller);
  }
  document.body.classList.add("drawn");
})();
