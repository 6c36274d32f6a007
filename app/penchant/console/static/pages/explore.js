// What the three Explore pages share.

import { href, itemHref } from "../address.js";
import { h } from "../dom.js";
import { nameOf, number, predicted, shortened } from "../format.js";
import { heading } from "../parts.js";

const TABS = { users: "Users", items: "Items", visitor: "As a visitor" };
const ATTRIBUTES_SHOWN = 12;

export function exploreHeading(tab, description) {
  const link = ([name, label]) =>
    h("a", { href: href(`explore/${name}`), "aria-current": name === tab && "page" }, label);
  return heading(
    "Explore",
    description,
    h("nav.segments", { "aria-label": "Explore" }, Object.entries(TABS).map(link)),
  );
}

export const itemLink = (entry) => h("a.title", { href: itemHref(entry.item) }, h("bdi", nameOf(entry)));

export function attributeList(attributes) {
  const entries = Object.entries(attributes);
  const chip = ([name, value]) =>
    h("li", h("bdi.muted", name), " ", h("bdi", shortened([value].flat().join(", "), 80)));
  const others = entries.length - ATTRIBUTES_SHOWN;
  return h("ul.chips", entries.slice(0, ATTRIBUTES_SHOWN).map(chip), others > 0 && h("li.muted", `${others} more`));
}

/** One line of a list of recommendations. */
export function recommendation(entry, scale, interval) {
  const rating = h("strong", { title: "Predicted rating" }, predicted(entry.rating, scale));
  return h(
    "li",
    { "data-item": entry.item },
    h("div", itemLink(entry), reasons(entry.because)),
    h("div.prediction", rating, interval && range(entry.rating, interval, scale)),
  );
}

function reasons(because = []) {
  const reason = (own, place) => [
    place > 0 && ", ",
    h("bdi", shortened(nameOf(own), 48)),
    own.rating !== null && h("span.given", { title: "Their rating" }, number(own.rating)),
  ];
  return because.length > 0 && h("p.reasons", "Because of ", because.slice(0, 2).map(reason));
}

function range(rating, [low, high], scale) {
  const along = (value) => (value - scale.low) / (scale.high - scale.low || 1);
  return [
    h("span.interval", { "--low": along(low), "--high": along(high), "--at": along(rating), "aria-hidden": "true" }),
    h("small", `${predicted(low, scale)} to ${predicted(high, scale)}`),
  ];
}
