import { href } from "../address.js";
import { chart, literal } from "../charts.js";
import { h } from "../dom.js";
import { MISSING, counted, decimals, duration, metric, number, percent } from "../format.js";
import { action, badge, bar, card, confirmed, empty, facts, heading, notice, region, table, when } from "../parts.js";
import { comparisons, lead, leadInWords, warnings } from "./quality.js";

export async function modelsPage({ api, query }) {
  const title = heading("Models", "Each version, and what training measured of it.");
  const body = region(async () => {
    const versions = await api.get("admin/models");
    const { models } = versions;
    if (models.length === 0) {
      const link = h("a.button", { href: href("") }, "Go to the overview");
      return h("div.card", empty("No model yet", "Press Retrain on the overview, or run `penchant train`", link));
    }
    const asked = models.find((each) => each.version === query.version);
    const shown = asked ?? models.find((each) => each.active) ?? models[0];
    return [
      warnings(api, versions, reload),
      query.version !== undefined &&
        !asked &&
        notice("warning", `There is no ${query.version}. Old versions are deleted`),
      h("section.card.versions", { "aria-label": "Versions" }, versionList(models, shown)),
      details(shown, activation(api, shown, models, reload)),
    ];
  });
  const reload = () => body.reload().then(() => title.querySelector("h1").focus({ preventScroll: true }));
  return [title, body];
}

function versionList(models, shown) {
  const link = ({ version }) =>
    h("a", { href: href("models", { version }), "aria-current": version === shown.version && "true" }, version);
  return table(
    [
      ["Version", link],
      ["State", (each) => badge(each.state)],
      ["Recipe", (each) => h("bdi", each.recipe), "extra wrapping"],
      ["Trained", (each) => when(each.created), "extra"],
      ["Ratings", (each) => number(each.ratings), "numeric extra"],
      ["RMSE", (each) => metric(each.rmse), "numeric"],
      ["Against baseline", (each) => (lead(each) === null ? MISSING : leadInWords(each)), "numeric extra"],
      ["Live RMSE", (each) => metric(each.live_rmse), "numeric"],
    ],
    models,
  );
}

function activation(api, { version, state, created }, models, onDone) {
  if (state !== "inactive") return {};
  const isNewer = (other) => new Date(other.created) > new Date(created);
  const isRollback = models.some((other) => other.active && isNewer(other));
  const setsHold = models.some((other) => other.state !== "rejected" && isNewer(other));
  const label = isRollback ? `Roll back to ${version}` : `Activate ${version}`;
  const hold = setsHold ? " Automatic retraining will not replace it until you lift the hold or retrain." : "";
  const messages = h("div.messages");
  const button = action("button.primary", label, messages, async () => {
    const consequence = `${version} will answer every request. Ratings stored since its training still count.${hold}`;
    if (!(await confirmed(`${label}?`, consequence, isRollback ? "Roll back" : "Activate"))) return;
    await api.post(`admin/models/${version}/activate`);
    await onDone();
  });
  return { button, messages };
}

function details(version, { button, messages }) {
  return [
    h("header.heading.minor", h("div", h("h2", `Version ${version.version}`), verdict(version)), button),
    messages,
    version.rejected !== null && notice("bad", `The quality gate rejected it: ${version.rejected}`),
    h(
      "div.columns",
      card("Accuracy", null, comparisons(version)),
      card("Training", null, training(version)),
      card("Blend", "RMSE of each member alone", members(version)),
      card("Learning curves", "RMSE on the training ratings", curves(version)),
    ),
  ];
}

function verdict(version) {
  if (version.rejected !== null) return null;
  if (lead(version) === null) return h("p", "Accepted, with no baseline to compare it with.");
  const error = percent(version.lead_error / version.baseline_rmse);
  return h("p", `Accepted. Its error is ${leadInWords(version)} the baseline’s, with a standard error of ${error}.`);
}

function training(version) {
  const { ranking } = version;
  const against = (name) => [
    percent(ranking[name]),
    h("span.muted", ` against ${percent(ranking.popularity[name])} for popular`),
  ];
  return facts("dl.facts", [
    ["Recipe", h("bdi", version.recipe)],
    ["Trained", [when(version.created), `, in ${duration(version.seconds)}`]],
    ["Learnt from", counted(version.ratings, "rating")],
    version.interactions > 0 && ["And from", counted(version.interactions, "interaction")],
    ["Covers", `${counted(version.users, "user")}, ${counted(version.items, "item")}`],
    ranking && ["Recall of the top 10", against("recall")],
    ranking && ["Items in some top 10", against("coverage")],
    ["Arrived while it served", counted(version.live_ratings, "rating")],
  ]);
}

/** A recipe may hold one model twice, so its members are told apart by number. */
function named({ members }) {
  return members.map((member) => {
    const alike = members.filter((other) => other.model === member.model);
    return { ...member, name: alike.length > 1 ? `${member.model} ${alike.indexOf(member) + 1}` : member.model };
  });
}

function members(version) {
  const heaviest = Math.max(...version.members.map((member) => Math.abs(member.weight)));
  const parameters = (member) =>
    Object.entries(member.parameters).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  return table(
    [
      [
        "Member",
        (each) =>
          h(
            "details",
            h("summary", each.name),
            parameters(each).map((line) => h("small", line)),
          ),
      ],
      ["Weight", (each) => h("span.measured", bar(Math.abs(each.weight) / heaviest), decimals(each.weight, 2)), "wide"],
      ["RMSE", (each) => metric(each.rmse), "numeric"],
      ["Took", (each) => duration(each.seconds), "numeric extra"],
    ],
    named(version),
  );
}

function curves(version) {
  const measured = named(version).filter((member) => member.curve.length > 0);
  if (measured.length === 0) return empty("No curves", "These models do not measure their error as they train");
  const ends = measured.map(({ name, curve }) => `${name} from ${metric(curve[0])} to ${metric(curve.at(-1))}`);
  const longest = Math.max(...measured.map(({ curve }) => curve.length));
  return chart(`Training RMSE by iteration: ${ends.join(", ")}`, (colours) => ({
    data: measured.map(({ name, curve }, place) => ({
      name: literal(name),
      mode: curve.length > 1 ? "lines" : "markers",
      x0: 1,
      y: curve,
      line: { width: 2, dash: place < colours.series.length ? "solid" : "dot" },
      hovertext: curve.map((rmse, step) => `${literal(name)}, iteration ${step + 1}: ${metric(rmse)}`),
      hoverinfo: "text",
    })),
    layout: { showlegend: true, xaxis: { title: { text: "Iteration" }, ...(longest < 8 && { dtick: 1 }) } },
  }));
}
