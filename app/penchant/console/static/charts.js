// Charts, drawn by Plotly. It is large, so it loads only when a chart is first shown.

import { h } from "./dom.js";
import { failure } from "./parts.js";

const CONFIG = { displayModeBar: false, showTips: false };
const darkness = matchMedia("(prefers-color-scheme: dark)");
let library;

function plotly() {
  // An import, because the policy lets no script set the address of a script element.
  library ??= import("./plotly.min.js").then(() => window.Plotly);
  return library;
}

/** Plotly reads labels as a subset of HTML, so every text from the store must pass through here. */
export const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** `figure(colours, element)` returns {data, layout, config, events}, anew for each size and theme. */
export function chart(description, figure) {
  return Object.assign(h("penchant-chart", { role: "img", "aria-label": description }), { figure });
}

class Chart extends HTMLElement {
  #sizes = new ResizeObserver(() => this.draw());
  #listening = false;

  connectedCallback() {
    this.#sizes.observe(this);
    darkness.addEventListener("change", this.draw);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    darkness.removeEventListener("change", this.draw);
    window.Plotly?.purge(this);
    this.#listening = false;
  }

  draw = async () => {
    const Plotly = await plotly().catch(() => {
      const error = new Error("the chart library did not load");
      this.replaceWith(failure(error, () => location.reload()));
    });
    if (!Plotly || !this.isConnected) return;
    const colours = palette(this);
    const { data, layout, config, events = {} } = this.figure(colours, this);
    const size = { width: this.clientWidth, height: this.clientHeight };
    await Plotly.react(this, data, { template: template(colours), ...size, ...layout }, { ...CONFIG, ...config });
    if (!this.#listening) Object.entries(events).forEach(([name, listener]) => this.on?.(name, listener));
    this.#listening = true;
  };
}

customElements.define("penchant-chart", Chart);

function palette(element) {
  const style = getComputedStyle(element);
  const names = ["ink", "muted", "line", "surface", "accent", "warm", "neutral", "series"];
  const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
  return { ...colours, series: colours.series.split(/\s+/), font: style.fontFamily };
}

function template(colours) {
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: colours.line, ticklabelstandoff: 6 };
  return {
    layout: {
      font: { family: colours.font, size: 12, color: colours.muted },
      colorway: colours.series,
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { t: 8, r: 8, b: 8, l: 8 },
      xaxis: { ...axis, showgrid: false, title: { font: { size: 12 }, standoff: 8 } },
      yaxis: { ...axis, nticks: 6 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hovermode: "closest",
      hoverlabel: {
        bgcolor: colours.ink,
        bordercolor: colours.ink,
        font: { family: colours.font, color: colours.surface },
      },
    },
  };
}
