// A search box with suggestions, after the ARIA combobox pattern.

import { latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { nameOf } from "./format.js";

const PAUSE_MS = 150;
const SUGGESTIONS = 8;

export function userSearch(api, onChosen) {
  const find = async (prefix) => (await api.get("admin/users", { prefix, n: SUGGESTIONS })).users;
  return searchBox("Find a user by id", find, (user) => h("bdi", user), onChosen);
}

export function itemSearch(api, onChosen) {
  const find = async (search) => (await api.get("items", { search, n: SUGGESTIONS })).items;
  const show = (item) => [h("bdi", nameOf(item)), item.title !== null && h("bdi.muted", item.item)];
  return searchBox("Find an item by title or id", find, show, onChosen);
}

function searchBox(label, find, show, onChosen) {
  const list = h("ul", { id: "suggestions", role: "listbox", "aria-label": "Suggestions", tabindex: -1 });
  const status = h("p", { role: "status" });
  const popup = h("div.popup", { hidden: true, onmousedown: (event) => event.preventDefault() }, list, status);
  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: label,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    "aria-expanded": "false",
    oninput,
    onkeydown,
    onblur: close,
  });
  const findLatest = latestOnly(find);
  let found = [];
  let foundFor = "";
  let current = 0;
  let timer;

  function oninput() {
    clearTimeout(timer);
    if (input.value.trim()) timer = setTimeout(suggest, PAUSE_MS);
    else close();
  }

  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (event.isComposing || !input.value.trim() || !(step || event.key === "Enter")) return;
    event.preventDefault();
    const wasCurrent = foundFor === input.value;
    if (!wasCurrent) await suggest();
    if (found.length === 0) return;
    if (!step) choose(found[current]);
    else if (wasCurrent) highlight((current + step + found.length) % found.length);
  }

  async function suggest() {
    clearTimeout(timer);
    const text = input.value;
    const answer = await findLatest(text).catch((error) => error);
    if (text !== input.value || document.activeElement !== input) return;
    const failed = answer instanceof Error;
    [found, foundFor] = failed ? [[], ""] : [answer, text];
    const option = (entry, place) =>
      h("li", { id: `suggestion-${place}`, role: "option", onclick: () => choose(entry) }, show(entry));
    fill(list, found.map(option));
    fill(status, failed ? `The search failed: ${answer.message}.` : found.length === 0 && "Nothing matches.");
    highlight(0);
    setOpen(true);
  }

  function highlight(place) {
    current = place;
    [...list.children].forEach((option, own) => (option.ariaSelected = own === place));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function choose(entry) {
    input.value = "";
    close();
    onChosen(entry);
  }

  function close() {
    clearTimeout(timer);
    [found, foundFor] = [[], ""];
    input.removeAttribute("aria-activedescendant");
    setOpen(false);
  }

  function setOpen(open) {
    popup.hidden = !open;
    input.ariaExpanded = open;
  }

  return h("div.search", input, popup);
}
