// The pieces that pages are made of.

import { latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { ago } from "./format.js";

export function heading(title, description, ...beside) {
  return h("header.heading", h("div", h("h1", { tabindex: -1 }, title), h("p", description)), beside);
}

export function card(title, aside, ...body) {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), aside && h("div.aside", aside)), body);
}

export const badge = (state) => h("span.badge", { "data-state": state }, state);
export const when = (time) => h("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
export const bar = (share) => h("span.bar", { "--share": Math.max(0, share || 0), "aria-hidden": "true" });
export const loading = () => h("div.loading", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

/** A sentence in which `backticks` mark code, as in the API's messages. */
export function prose(text) {
  const sentence = text.replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase()).replace(/\.?$/, ".");
  return sentence.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
}

export function empty(title, advice, ...actions) {
  return h("div.empty", h("h3", title), h("p", prose(advice)), actions);
}

export function notice(tone, text, ...actions) {
  return h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : "status" }, h("p", prose(text)), actions);
}

export function failure(error, retry) {
  const title = { 404: "Not found", 503: "Not available yet" }[error.status] ?? "This could not be loaded";
  return h("div", { role: "alert" }, empty(title, error.message, h("button", { onclick: retry }, "Try again")));
}

/** A part of a page that loads, and may fail, by itself. Its `reload` keeps the old content until the new has come. */
export function region(load) {
  const element = h("div.region", loading());
  const latest = latestOnly(load);
  element.reload = async () => {
    element.ariaBusy = "true";
    fill(element, await latest().catch((error) => failure(error, element.reload)));
    element.ariaBusy = "false";
  };
  element.reload();
  return element;
}

/** A button that cannot be pressed again while its work lasts. A failure shows in `messages`. */
export function action(selector, label, messages, work) {
  const button = h(selector, { type: "button", onclick }, label);
  async function onclick() {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    fill(messages);
    await work().catch((error) => fill(messages, notice("bad", error.message)));
    button.ariaBusy = "false";
  }
  return button;
}

/** Ask before something that changes what users are served. */
export function confirmed(title, text, verb) {
  const answer = (value, selector, label) => h(selector, { onclick: () => dialog.close(value) }, label);
  const buttons = h("div.buttons", answer("", "button", "Cancel"), answer("yes", "button.primary", verb));
  const dialog = h("dialog", { "aria-label": title }, h("h2", title), h("p", text), buttons);
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** Each column is [heading, the cell of a row, classes]: "numeric" aligns it, and a phone leaves out "extra". */
export function table(columns, rows) {
  const head = columns.map(([label, , classes]) => h("th", { scope: "col", class: classes }, label));
  const line = (row) =>
    h(
      "tr",
      columns.map(([, cell, classes]) => h("td", { class: classes }, cell(row))),
    );
  return h("div.scrolling", h("table", h("thead", h("tr", head)), h("tbody", rows.map(line))));
}

export function facts(selector, entries) {
  return h(
    selector,
    entries.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}
