// Calls to the HTTP API, and the key that they carry.

const STORED_AS = `penchant key for ${location.pathname}`;

export const session = {
  key: () => sessionStorage.getItem(STORED_AS),
  begin: (key) => sessionStorage.setItem(STORED_AS, key.trim()),
  end: () => sessionStorage.removeItem(STORED_AS),
};

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Return a client whose calls end with `signal`. `onRefused` hears why the key was not accepted. */
export function client(signal, onRefused) {
  async function call(method, path, query = {}, body = undefined) {
    const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
    // A header's text stands for bytes, and the server compares the key's UTF-8.
    const key = String.fromCharCode(...new TextEncoder().encode(session.key()));
    const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
    const options = { method, headers, signal, body: JSON.stringify(body), cache: "no-store" };
    const response = await fetch(`v1/${path}?${new URLSearchParams(pairs)}`, options).catch(() => {
      throw new ApiError(0, "the server does not answer; check that `penchant serve` is running");
    });
    if (response.ok) return response.status === 204 ? null : response.json();

    if (response.status === 401) onRefused("That key was not accepted.");
    if (response.status === 403) onRefused("That is the API key. The console needs the admin key.");
    const problem = await response.json().catch(() => ({})); // a proxy's errors need not be JSON
    throw new ApiError(response.status, problem.detail ?? `the server answered with status ${response.status}`);
  }

  return {
    get: (path, query) => call("GET", path, query),
    post: (path, body) => call("POST", path, {}, body),
    delete: (path) => call("DELETE", path),
  };
}

/** Wrap an async function so that a call never settles once a later one has begun. */
export function latestOnly(work) {
  let latest;
  return async (...values) => {
    const own = (latest = work(...values));
    await Promise.allSettled([own]);
    return own === latest ? own : new Promise(() => {});
  };
}
