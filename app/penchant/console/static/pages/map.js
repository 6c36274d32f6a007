import { currentAddress, href, itemHref } from "../address.js";
import { h } from "../dom.js";
import { counted, nameOf, percent } from "../format.js";
import { empty, heading, region } from "../parts.js";
import { itemSearch } from "../search.js";
import { itemPlot } from "./map-plot.js";

const NEIGHBOURS = 8;
const [FAMILIAR, AT_EACH_END] = [150, 3];

export async function mapPage({ api }) {
  const body = region(() => itemMap(api, () => body.reload()));
  return [
    heading("Map", "Items on the first two factors. Those that lie close together please the same people."),
    body,
  ];
}

async function itemMap(api, onNewVersion) {
  let chosen = currentAddress().query.item;
  const { items, variance, model } = await api.get("admin/map");
  if (items.length < 2 || variance[0] === 0) {
    const advice = `Version ${model} does not tell items apart by taste. It needs more ratings, or a model with factors`;
    return h("div.card", empty("Nothing to map", advice));
  }
  const plot = itemPlot(items, choose);
  const panel = region(async () => {
    const asked = chosen;
    const around = asked ? await surroundings(api, asked) : null;
    if (around && around.model !== model)
      onNewVersion(); // its axes are other ones
    else if (asked === chosen) plot.highlight(around?.placed, around?.neighbours);
    return around ? selection(around, choose) : extremes(items, variance, choose);
  });

  async function choose(entry) {
    const hadFocus = panel.contains(document.activeElement);
    chosen = entry?.item;
    history.replaceState(null, "", href("map", entry ? { item: chosen } : {}));
    await panel.reload();
    if (hadFocus) panel.querySelector("h2")?.focus({ preventScroll: true });
  }

  const caption = h(
    "p.muted",
    `The ${counted(items.length, "best-known item")} of ${model}. Larger dots have more users.`,
  );
  return h(
    "div.map",
    itemSearch(api, choose),
    h("div.card.plot", plot.element, h("footer", caption, plot.controls)),
    h("aside.card", panel),
  );
}

async function surroundings(api, item) {
  const [stored, similar] = await Promise.all([
    api.get("items", { item }),
    api.get("similar-items", { item, n: NEIGHBOURS }),
  ]);
  const { items, model } = await api.get("admin/map", {
    n: 0,
    item: [item, ...similar.items.map((each) => each.item)],
  });
  const places = new Map(items.map((each) => [each.item, each]));
  return {
    stored,
    model,
    placed: places.get(stored.item),
    neighbours: similar.items.flatMap((each) => places.get(each.item) ?? []),
  };
}

function selection({ stored, placed, neighbours }, choose) {
  return [
    h("h2", { tabindex: -1 }, h("bdi", nameOf(stored))),
    h("p.muted", placed ? counted(placed.users, "user") : "It has no place yet, as training saw no rating of it."),
    neighbours.length > 0 && [h("h3", "Its neighbours"), choices(neighbours, choose)],
    h(
      "div.buttons",
      h("a.button", { href: itemHref(stored.item) }, "Details"),
      h("button", { onclick: () => choose() }, "Clear"),
    ),
  ];
}

/** The familiar items at the ends of each axis, which are the best clue to what it means. */
function extremes(items, variance, choose) {
  const familiar = items.slice(0, FAMILIAR);
  const end = (name, reach) => [
    h("h3", name),
    choices(familiar.toSorted((a, b) => reach(b) - reach(a)).slice(0, AT_EACH_END), choose),
  ];
  return [
    h("h2", { tabindex: -1 }, "The ends of each axis"),
    h("p.muted", `The two axes hold ${variance.map(percent).join(" and ")} of the variance in taste.`),
    end("Left", ({ x }) => -x),
    end("Right", ({ x }) => x),
    variance[1] > 0 && [end("Top", ({ y }) => y), end("Bottom", ({ y }) => -y)],
  ];
}

function choices(items, choose) {
  return h(
    "ul",
    items.map((entry) => h("li", h("button.link", { onclick: () => choose(entry) }, h("bdi", nameOf(entry))))),
  );
}
