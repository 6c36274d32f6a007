import { fill, h } from "../dom.js";
import { counted, nameOf, number } from "../format.js";
import { card, empty, region } from "../parts.js";
import { itemSearch } from "../search.js";
import { exploreHeading, recommendation } from "./explore.js";

const STARS = [1, 2, 3, 4, 5];
const OFFERED = 12;

// These outlive the page, so that a look at an item loses nothing.
const stars = new Map(); // by item id
const searched = new Map();

export async function visitorPage({ api }) {
  return [
    exploreHeading("visitor", "Rate a few titles and watch the list change. Nothing is stored."),
    region(() => visit(api)),
  ];
}

async function visit(api) {
  const [scale, known] = await Promise.all([api.get("admin/scale"), api.get("admin/map", { n: OFFERED })]);
  const offered = h("ul.rows");
  let before = null;

  const list = region(async () => {
    const ratings = [...stars].map(([item, count]) => ({ item, rating: ratingOf(count, scale) }));
    const { items } = await api.post("recommendations", { ratings, explain: true });
    const rows = items.map((entry) => recommendation(entry, scale));
    rows.forEach((row) => row.classList.toggle("fresh", before?.has(row.dataset.item) === false));
    before = new Set(items.map(({ item }) => item));
    if (rows.length === 0) return empty("Nothing to recommend", "You have rated every item that is not hidden");
    const basis = ratings.length ? `From ${counted(ratings.length, "rating")}.` : "What a newcomer is offered.";
    return [h("p.muted", { role: "status" }, basis), h("ol.rows", rows)];
  });

  function offer() {
    const entries = new Map([...[...searched].reverse(), ...known.items.map((entry) => [entry.item, entry])]);
    fill(
      offered,
      [...entries.values()].map((entry, place) => rater(entry, place, scale, rate)),
    );
  }

  function rate(entry, count) {
    if (count) stars.set(entry.item, count);
    else stars.delete(entry.item);
    list.reload();
  }

  function add(entry) {
    searched.delete(entry.item);
    searched.set(entry.item, entry);
    offer();
    offered.querySelector("input").focus();
  }

  function startOver() {
    stars.clear();
    searched.clear();
    offer();
    list.reload();
  }

  offer();
  return h(
    "div.columns.visitor",
    card("Your ratings", h("button.quiet", { onclick: startOver }, "Start over"), itemSearch(api, add), offered),
    card("Your recommendations", "Predicted rating", list),
  );
}

/** Five stars span any scale. Where it ends at 5, each is worth its usual number. */
function ratingOf(count, { low, high }) {
  return high === 5 && low >= 0 && low <= 1 ? count : Math.min(low + ((count - 1) / 4) * (high - low), high);
}

function rater(entry, place, scale, rate) {
  const star = (count) => {
    const label = `Rate ${number(ratingOf(count, scale))}`;
    const [name, checked] = [`stars-${place}`, stars.get(entry.item) === count];
    return h("input", {
      type: "radio",
      name,
      checked,
      title: label,
      "aria-label": label,
      onchange: () => rate(entry, count),
    });
  };
  const inputs = STARS.map(star);
  const clear = () => {
    inputs.forEach((input) => (input.checked = false));
    inputs[0].focus();
    rate(entry, 0);
  };
  return h(
    "li.rater",
    h("bdi.title", nameOf(entry)),
    h("button.quiet", { onclick: clear, "aria-label": `Clear the rating of ${nameOf(entry)}` }, "Clear"),
    h("span.stars", { role: "radiogroup", "aria-label": nameOf(entry) }, inputs),
  );
}
