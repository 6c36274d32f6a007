import { href } from "../address.js";
import { chart } from "../charts.js";
import { fill, h } from "../dom.js";
import { counted, metric, number, percent } from "../format.js";
import { card, empty, facts, heading, region, when } from "../parts.js";
import { comparisons, warnings } from "./quality.js";
import { retraining } from "./retraining.js";

const HOUR_MS = 3_600_000;
const REFRESH_MS = 5_000;
const PAUSE_PER_MS_OF_WORK = 30;

export async function overviewPage(page) {
  const { api, signal } = page;
  const { jobs } = await api.get("admin/jobs");
  const { button, status, history } = retraining(page, jobs, () => body.reload());
  const slots = { totals: h("div.slot"), spread: h("div.slot"), live: h("div.slot") };
  let active, shown;

  function show(store) {
    if (JSON.stringify([store, active]) === shown) return;
    shown = JSON.stringify([store, active]);
    fill(slots.totals, totals(store));
    fill(slots.spread, card("Spread of ratings", !store.spread_is_exact && "Estimated from a sample", spread(store)));
    fill(
      slots.live,
      card("Live accuracy", "RMSE of arriving ratings, by hour", liveAccuracy(store.live_accuracy, active)),
    );
  }

  const body = region(async () => {
    const [store, versions] = await Promise.all([api.get("admin/overview"), api.get("admin/models")]);
    active = versions.models.find((version) => version.active);
    show(store);
    return [
      warnings(api, versions, body.reload),
      slots.totals,
      h("div.columns", activeVersion(active, store), slots.spread, slots.live, card("Recent jobs", null, history)),
    ];
  });
  repeat(() => api.get("admin/overview").then(show), signal);
  return [heading("Overview", "What is stored, and how well it is predicted.", button), status, body];
}

/** Counting a large store is slow, so the pause grows with the time that the work takes. */
async function repeat(work, signal) {
  for (let took = 0; ;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS + PAUSE_PER_MS_OF_WORK * took));
    if (signal.aborted) return;
    const started = Date.now();
    if (!document.hidden) await Promise.allSettled([work()]); // the poll of the jobs reports an outage
    took = Date.now() - started;
  }
}

function totals(store) {
  return facts("dl.card.totals", [
    ["Ratings", number(store.ratings)],
    store.interactions > 0 && ["Interactions", number(store.interactions)],
    ["Users", number(store.users)],
    ["Items", number(store.items)],
    ["Changes since training", number(store.changes_since_training)],
  ]);
}

function activeVersion(version, store) {
  if (version) {
    const link = h("a", { href: href("models", { version: version.version }) }, version.version);
    return card("Active version", [link, ", trained ", when(version.created)], comparisons(version));
  }
  const advice = store.ratings + store.interactions ? "Press Retrain" : "Store some ratings, then press Retrain";
  return card("Active version", null, empty("No model yet", `${advice} or run \`penchant train\``));
}

function spread(store) {
  if (store.ratings === 0)
    return empty("No ratings yet", "Run `penchant import FILE`, or send them to `POST /v1/ratings`");
  const column = (value) => store.spread.map(value);
  const shares = column((bar) => `${number(bar.rating)}: ${percent(bar.count / store.ratings)}`);
  return chart(`Share of each rating. ${shares.join(", ")}`, () => ({
    data: [
      {
        type: "bar",
        x: column((bar) => bar.rating),
        y: column((bar) => bar.count),
        hovertext: column((bar) => `${counted(bar.count, "rating")} of ${number(bar.rating)}`),
        hoverinfo: "text",
      },
    ],
    layout: {
      bargap: 0.3,
      barcornerradius: 3,
      xaxis: store.spread.length <= 11 ? { tickvals: column((bar) => bar.rating) } : {},
    },
  }));
}

function liveAccuracy(hours, active) {
  if (hours.length === 0) {
    return empty("No ratings have arrived yet", "Each one sent to `POST /v1/ratings` is compared with its prediction");
  }
  const times = hours.map(({ hour }) => Date.parse(hour));
  // Plotly has no time zones, so it is given the local clock's reading as if that were UTC.
  const local = (time) => new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  const margin = Math.max(2 * HOUR_MS, (times.at(-1) - times[0]) / 30);
  const range = [times[0] - margin, times.at(-1) + margin].map(local);
  const last = hours.at(-1);
  const firstOther = hours.find((hour) => hour.version !== active?.version)?.version;
  const errors = [...hours.map(({ rmse }) => rmse), active?.rmse ?? last.rmse];

  return chart(`Live RMSE by hour, last ${metric(last.rmse)} on ${counted(last.ratings, "rating")}`, (colours) => {
    const lines = [...Map.groupBy(hours, (hour) => hour.version)].map(([name, own]) => ({
      name: name === active?.version ? name : "Other versions",
      mode: own.length > 48 ? "lines" : "lines+markers",
      x: own.map(({ hour }) => local(Date.parse(hour))),
      y: own.map(({ rmse }) => rmse),
      line: { width: 2, color: name === active?.version ? colours.accent : colours.neutral },
      marker: { size: 7 },
      showlegend: name === active?.version || name === firstOther,
      hovertext: own.map((hour) => `${name}: ${metric(hour.rmse)} on ${counted(hour.ratings, "rating")}`),
      hoverinfo: "text",
    }));
    const expected = {
      name: `${active?.version} on held-out ratings`,
      mode: "lines",
      x: range,
      y: [active?.rmse, active?.rmse],
      line: { width: 1, dash: "dot", color: colours.muted },
      hoverinfo: "skip",
    };
    return {
      data: active?.rmse ? [...lines, expected] : lines,
      layout: {
        showlegend: true,
        xaxis: { type: "date", range, nticks: 5 },
        yaxis: { range: [0.85 * Math.min(...errors), 1.1 * Math.max(...errors) || 1] },
      },
    };
  });
}
