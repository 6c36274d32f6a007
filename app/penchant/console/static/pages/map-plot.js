// The map's scatter plot: its dots, its zoom, and labels that never overlap.

import { chart, literal } from "../charts.js";
import { h } from "../dom.js";
import { counted, nameOf, shortened } from "../format.js";

const LABEL = { size: 11, height: 16, letters: 36, gap: 7, pixelsEach: 13_000 };
const ZOOM = 1.6;
const ruler = document.createElement("canvas").getContext("2d");

/** `items` come best known first, which is the order in which they get labels. */
export function itemPlot(items, onChosen) {
  let [chosen, neighbours] = [[], []];
  let view = null; // {x: [low, high], y: [low, high]}, or null to show everything
  const currentView = () => view ?? bounds([...items, ...chosen, ...neighbours]);
  const description = `${counted(items.length, "item")} on the first two factors`;

  const element = chart(description, (colours, { clientWidth, clientHeight }) => {
    const shown = currentView();
    const dots = (entries, color, opacity, least) => ({
      mode: "markers",
      x: entries.map(({ x }) => x),
      y: entries.map(({ y }) => y),
      customdata: entries.map(({ item }) => item),
      hovertext: entries.map((each) => `${literal(shortened(nameOf(each), 60))}<br>${counted(each.users, "user")}`),
      hoverinfo: "text",
      marker: {
        color,
        opacity,
        line: { width: 0 },
        size: entries.map(({ users }) => least + 9 * Math.sqrt(users / items[0].users)),
      },
    });
    const marked = [...chosen, ...neighbours];
    const isFocused = marked.length > 0;
    const labelled = fitLabels(isFocused ? marked : items, shown, clientWidth, clientHeight, colours.font);
    const labels = {
      mode: "markers+text",
      marker: { size: 11, opacity: 0 }, // unseen dots hold the text off the real ones
      x: labelled.map(({ entry }) => entry.x),
      y: labelled.map(({ entry }) => entry.y),
      text: labelled.map(({ text }) => literal(text)),
      textposition: labelled.map(({ side }) => side),
      textfont: { size: LABEL.size, color: colours.ink },
      hoverinfo: "skip",
    };
    const faintness = Math.min(Math.max((clientWidth * clientHeight) / items.length / 1_200, 0.1), 0.3); // by crowding
    const axis = {
      fixedrange: false,
      showgrid: false,
      showticklabels: false,
      zeroline: true,
      zerolinecolor: colours.line,
    };
    return {
      data: [
        dots(items, isFocused ? colours.neutral : colours.accent, isFocused ? 0.35 : faintness, 2.5),
        dots(isFocused ? neighbours : labelled.map(({ entry }) => entry), colours.accent, 1, isFocused ? 6 : 2.5),
        dots(chosen, colours.warm, 1, 9),
        labels,
      ],
      layout: {
        showlegend: false,
        dragmode: "pan",
        margin: { t: 0, r: 0, b: 0, l: 0 },
        xaxis: { ...axis, range: [...shown.x] },
        yaxis: { ...axis, range: [...shown.y] },
      },
      config: { scrollZoom: true, doubleClick: false },
      events: {
        plotly_click: ({ points }) => onChosen({ item: points[0].customdata }),
        plotly_relayout: () => look({ x: element.layout.xaxis.range, y: element.layout.yaxis.range }),
      },
    };
  });

  function look(at) {
    view = at;
    element.draw();
  }

  function zoom(factor) {
    const { x, y } = currentView();
    const around = ([low, high], centre = (low + high) / 2) =>
      [-1, 1].map((side) => centre + (side * (high - low)) / 2 / factor);
    look({ x: around(x, chosen[0]?.x), y: around(y, chosen[0]?.y) });
  }

  function highlight(entry, near = []) {
    [chosen, neighbours] = [entry ? [entry] : [], near];
    const isInView = !entry || ["x", "y"].every((axis) => view?.[axis][0] < entry[axis] && entry[axis] < view[axis][1]);
    look(isInView ? view : null);
  }

  const controls = h(
    "div.buttons",
    h("button", { "aria-label": "Zoom in", onclick: () => zoom(ZOOM) }, "+"),
    h("button", { "aria-label": "Zoom out", onclick: () => zoom(1 / ZOOM) }, "−"),
    h("button", { onclick: () => look(null) }, "Reset"),
  );
  return { element, controls, highlight };
}

function bounds(entries) {
  const range = (values) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const margin = 0.07 * (high - low || 1);
    return [low - margin, high + margin];
  };
  return { x: range(entries.map(({ x }) => x)), y: range(entries.map(({ y }) => y)) };
}

/** Give each entry in turn a label beside its dot, if one fits in the view and covers no other. */
function fitLabels(entries, view, width, height, font) {
  ruler.font = `${LABEL.size}px ${font}`;
  const along = (value, [low, high]) => (value - low) / (high - low);
  const labels = new Map();
  for (const entry of entries) {
    if (labels.size >= Math.max(12, (width * height) / LABEL.pixelsEach)) break;
    const [x, y] = [width * along(entry.x, view.x), height * (1 - along(entry.y, view.y))];
    if (labels.has(entry.item) || x < 0 || x > width || y < 0 || y > height) continue;
    const text = shortened(nameOf(entry), LABEL.letters);
    const [long, { gap, height: tall }] = [ruler.measureText(text).width + 2 * LABEL.gap, LABEL];
    const boxes = [
      { side: "top center", left: x - long / 2, right: x + long / 2, top: y - gap - tall, bottom: y + gap },
      { side: "bottom center", left: x - long / 2, right: x + long / 2, top: y - gap, bottom: y + gap + tall },
      { side: "middle right", left: x - gap, right: x + gap + long, top: y - tall / 2, bottom: y + tall / 2 },
      { side: "middle left", left: x - gap - long, right: x + gap, top: y - tall / 2, bottom: y + tall / 2 },
    ];
    const isInside = (box) => box.left >= 0 && box.right <= width && box.top >= 0 && box.bottom <= height;
    const free = boxes.find((box) => isInside(box) && ![...labels.values()].some((other) => overlap(box, other)));
    if (free) labels.set(entry.item, { ...free, entry, text });
  }
  return [...labels.values()];
}

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
