// The address bar. All that the console puts there is in the fragment, which a browser never sends.

export function href(path, query = {}) {
  const search = new URLSearchParams(query).toString();
  return `#/${path}${search && `?${search}`}`;
}

export const userHref = (user) => href("explore/users", { user });
export const itemHref = (item) => href("explore/items", { item });

export function currentAddress() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)(.*)$/);
  return { path, query: Object.fromEntries(new URLSearchParams(search)) };
}

/** Return the key of a link that ends in #key=KEY, and take it out of the address bar. */
export function takeKey() {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  if (key !== null) history.replaceState(null, "", href(""));
  return key;
}
