import { userHref } from "../address.js";
import { h } from "../dom.js";
import { counted, day, number } from "../format.js";
import { card, empty, region } from "../parts.js";
import { userSearch } from "../search.js";
import { attributeList, exploreHeading, itemLink, recommendation } from "./explore.js";

const ORDERS = { highest: "Highest first", lowest: "Lowest first", latest: "Latest first" };
const [FIRST_RATINGS, MOST_RATINGS] = [14, 1_000];
const AS_KNOWN = "In order of how likely they are to pick an item up and like it.";
const AS_NEWCOMER = "They have no history, so this is the list for a newcomer.";

export async function usersPage({ api, query }) {
  return [
    exploreHeading("users", "What someone has rated, beside what they would be offered."),
    userSearch(api, (user) => location.assign(userHref(user))),
    region(() => (query.user ? person(api, query.user) : someUsers(api))),
  ];
}

async function someUsers(api) {
  const { users } = await api.get("admin/users", { n: 12 });
  if (users.length === 0)
    return h("div.card", empty("No users yet", "Run `penchant import FILE` to store some ratings"));
  const links = users.map((user) => h("li", h("a.button", { href: userHref(user) }, h("bdi", user))));
  return h(
    "div.card",
    empty("Choose a user", "Search by the start of an id, or try one of these", h("ul.choices", links)),
  );
}

async function person(api, user) {
  const summary = await api.get("admin/user-summary", { user, n: FIRST_RATINGS });
  const counts = [counted(summary.rating_count, "rating")];
  if (summary.interaction_count > 0) counts.push(counted(summary.interaction_count, "interaction"));
  return [
    h(
      "header.heading.minor",
      h("div", h("h2", "User ", h("bdi", user)), h("p", counts.join(", ")), attributeList(summary.attributes)),
    ),
    h(
      "div.columns.uneven",
      ratings(api, summary),
      card(
        "Recommendations",
        "Predicted rating, with its 90% interval",
        region(() => recommendations(api, user)),
      ),
    ),
  ];
}

function ratings(api, first) {
  if (first.rating_count === 0) return card("Ratings", null, empty("No ratings", "None is stored under this id"));
  let n = FIRST_RATINGS;
  let unused = first;
  const options = Object.entries(ORDERS).map(([value, label]) => h("option", { value }, label));
  const order = h("select", { "aria-label": "Order of ratings", onchange: () => list.reload() }, options);
  const list = region(async () => {
    const summary = unused ?? (await api.get("admin/user-summary", { user: first.user, order: order.value, n }));
    unused = null;
    return h("ul.rows", summary.ratings.map(rating));
  });
  const isAll = () => n >= Math.min(first.rating_count, MOST_RATINGS);
  const more = h("button", { hidden: isAll(), onclick: showMore }, "Show more");
  function showMore() {
    n = Math.min(3 * n, MOST_RATINGS);
    more.hidden = isAll();
    list.reload();
  }
  return card("Ratings", order, list, more);
}

function rating(entry) {
  return h(
    "li",
    itemLink(entry),
    entry.time !== null && h("small.extra", day(entry.time)),
    h("strong", number(entry.rating)),
  );
}

async function recommendations(api, user) {
  const [scale, list] = await Promise.all([
    api.get("admin/scale"),
    api.get("recommendations", { user, explain: true }),
  ]);
  if (list.items.length === 0) return empty("Nothing to recommend", "They have seen every item that is not hidden");
  const { predictions } = await api.post("predictions", { pairs: list.items.map(({ item }) => ({ user, item })) });
  return [
    h("p.muted", list.basis === "new_user" ? AS_NEWCOMER : AS_KNOWN),
    h(
      "ol.rows",
      list.items.map((entry, place) => recommendation(entry, scale, predictions[place].interval)),
    ),
  ];
}
