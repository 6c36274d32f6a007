// Shows the page that the address names.

import { currentAddress, href, takeKey } from "./address.js";
import { client, session } from "./api.js";
import { fill, h } from "./dom.js";
import { itemsPage } from "./pages/items.js";
import { mapPage } from "./pages/map.js";
import { modelsPage } from "./pages/models.js";
import { overviewPage } from "./pages/overview.js";
import { signInPage } from "./pages/sign-in.js";
import { usersPage } from "./pages/users.js";
import { visitorPage } from "./pages/visitor.js";
import { empty, failure, loading } from "./parts.js";

// A page is an async function of {api, query, signal} that returns its content. The signal fires when it is left.
const PAGES = new Map([
  ["", overviewPage],
  ["models", modelsPage],
  ["explore/users", usersPage],
  ["explore/items", itemsPage],
  ["explore/visitor", visitorPage],
  ["map", mapPage],
]);

const main = document.querySelector("main");
let visit = null;

async function show(refusal) {
  const key = takeKey();
  if (key) session.begin(key);
  const isFirst = visit === null;
  visit?.abort();
  const { signal } = (visit = new AbortController());

  document.body.classList.toggle("signed-in", Boolean(session.key()));
  if (!session.key()) {
    document.title = "Sign in · Penchant";
    fill(main, signInPage(refusal, signIn)).querySelector("#key").focus();
    return;
  }

  const { path, query } = currentAddress();
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.dataset.section === path.split("/")[0] ? "page" : null;
  }
  fill(main, loading());
  const page = PAGES.get(path) ?? missingPage;
  const content = await page({ api: client(signal, signOut), query, signal }).catch((error) =>
    failure(error, () => show()),
  );
  if (signal.aborted) return;
  const title = fill(main, content).querySelector("h1");
  document.title = title ? `${title.textContent} · Penchant` : "Penchant";
  if (!isFirst) title?.focus({ preventScroll: true });
}

async function missingPage() {
  return empty("There is no such page", "Check the address", h("a.button", { href: href("") }, "Go to the overview"));
}

function signIn(key) {
  session.begin(key);
  show();
}

function signOut(refusal) {
  session.end();
  show(refusal);
}

document.querySelector("#sign-out").addEventListener("click", () => signOut());
addEventListener("hashchange", () => show());
show();
