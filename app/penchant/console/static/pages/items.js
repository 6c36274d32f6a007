import { href, itemHref } from "../address.js";
import { h } from "../dom.js";
import { counted, decimals, nameOf } from "../format.js";
import { badge, bar, card, empty, region } from "../parts.js";
import { itemSearch } from "../search.js";
import { attributeList, exploreHeading, itemLink } from "./explore.js";

const LISTED = 12;

export async function itemsPage({ api, query }) {
  return [
    exploreHeading("items", "An item, and those that the model finds most like it."),
    itemSearch(api, ({ item }) => location.assign(itemHref(item))),
    query.item
      ? region(() => oneItem(api, query.item))
      : card(
          "Best known",
          null,
          region(() => bestKnown(api)),
        ),
  ];
}

async function bestKnown(api) {
  const { items } = await api.get("admin/map", { n: LISTED });
  if (items.length === 0) return empty("Nothing to list", "Every item that the model knows is hidden");
  const row = (entry) => measured(entry, entry.users / items[0].users, counted(entry.users, "user"));
  return h("ol.rows", items.map(row));
}

async function oneItem(api, id) {
  const item = await api.get("items", { item: id });
  const about = h("p", "Item ", h("bdi", item.item), " ", item.hidden && badge("hidden"));
  return [
    h(
      "header.heading.minor",
      h("div", h("h2", h("bdi", nameOf(item))), about, attributeList(item.attributes)),
      h("a.button", { href: href("map", { item: item.item }) }, "Show on the map"),
    ),
    card(
      "Neighbours",
      "Similarity, up to 1",
      region(() => neighbours(api, item.item)),
    ),
  ];
}

async function neighbours(api, item) {
  const { items, basis } = await api.get("similar-items", { item, n: LISTED });
  if (items.length === 0)
    return empty("No neighbours", "An item needs ratings and a retrain, or attributes, to be compared");
  return [
    basis === "new_item" && h("p.muted", "Training saw no rating of it, so it is compared by its attributes alone."),
    h(
      "ol.rows",
      items.map((entry) => measured(entry, entry.score, decimals(entry.score, 2))),
    ),
  ];
}

const measured = (entry, share, text) => h("li", itemLink(entry), h("span.measured", bar(share), h("span", text)));
