// How good a version is, as both the overview and the models page say it.

import { h } from "../dom.js";
import { counted, decimals, metric, percent } from "../format.js";
import { action, bar, empty, notice } from "../parts.js";

/** How far below the baseline's RMSE the version's is, as a share of it; null if that is not known. */
export const lead = (version) => (version.baseline_rmse ? 1 - version.rmse / version.baseline_rmse : null);

export function leadInWords(version) {
  const share = lead(version);
  return `${percent(Math.abs(share))} ${share < 0 ? "above" : "below"}`;
}

export function comparisons(version) {
  const { ranking, rmse } = version;
  if (rmse === null && !ranking) return empty("Not measured", "There were too few ratings to hold any out");
  const name = version.version;
  return h(
    "div.comparisons",
    rmse !== null &&
      comparison(
        lead(version) === null ? "Rating error" : `Rating error is ${leadInWords(version)} the baseline’s`,
        `RMSE on ${counted(version.held_out, "held-out rating")}. Lower is better.`,
        [
          [name, rmse],
          ["Baseline", version.baseline_rmse],
        ],
        metric,
      ),
    ranking &&
      comparison(
        ranking.popularity.ndcg
          ? `Lists score ${decimals(ranking.ndcg / ranking.popularity.ndcg, 1)} times as high as ranking by popularity`
          : "List quality",
        "nDCG of the top 10, on held-out data. Higher is better.",
        [
          [name, ranking.ndcg],
          ["Popular", ranking.popularity.ndcg],
        ],
        (value) => decimals(value, 3),
      ),
  );
}

function comparison(title, meaning, rows, format) {
  const longest = Math.max(...rows.map(([, value]) => value));
  const row = ([name, value]) => h("div", h("dt", name), h("dd", bar(value / longest), format(value)));
  return h("div.comparison", h("h3", title), h("p.muted", meaning), h("dl", rows.map(row)));
}

/** Whatever keeps the newest good version from serving. */
export function warnings(api, { held, refused, serving }, onChange) {
  const messages = h("div.messages");
  const lift = action("button", "Lift the hold", messages, () => api.delete("admin/hold").then(onChange));
  const instead = serving ? `${serving} answers instead` : "Nothing answers";
  return [
    refused !== null && notice("bad", `The active version cannot be served: ${refused}. ${instead}`),
    held &&
      notice("warning", "After a rollback, automatic retraining stores new versions without activating them", lift),
    messages,
  ];
}
