// Draws the figures that the server made, in the page's own colours.

const COLOURS = ["#3f8fe0", "#f08a3c", "#2fb39a", "#9a7be6", "#e8bd3a", "#e0607e", "#7d8ca3"];

/** @param {HTMLElement} element */
export function drawChart(element) {
  const { data, layout } = JSON.parse(element.dataset.figure ?? "");
  const { color, fontFamily, borderColor } = getComputedStyle(element);
  const axis = { gridcolor: borderColor, zerolinecolor: borderColor, automargin: true, fixedrange: true };
  const template = {
    layout: {
      colorway: COLOURS,
      font: { color, family: fontFamily, size: 12 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      margin: { t: 8, r: 8, b: 8, l: 8 },
      barcornerradius: 3,
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", itemsizing: "constant" },
      xaxis: { ...axis, showgrid: false },
      yaxis: { ...axis, hoverformat: ",.4~g", ticksuffix: " " },
    },
  };
  /** @type {any} */ (window).Plotly.react(
    element,
    data,
    { ...layout, template },
    {
      displayModeBar: false,
      responsive: true,
    },
  );
}

/** @param {HTMLElement} element */
export function discardChart(element) {
  /** @type {any} */ (window).Plotly.purge(element);
}
