// Calls to the relay that served this page.

export class ApiError extends Error {
  /** @param {number} status @param {string} code @param {string} message */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

// Longer than the relay takes over anything, a test of a subscription included.
const PATIENCE_MS = 15_000;
// A browser does not say how an upload is going, so it is given the time that a slow line needs.
const SLOWEST_BYTES_PER_MS = 16;

/** @type {Set<(answering: boolean) => void>} */
const watchers = new Set();

/** @param {(answering: boolean) => void} watcher Told after each call whether the relay could serve it. */
export const watchRelay = (watcher) => watchers.add(watcher);

function tell(answering) {
  for (const watcher of watchers) watcher(answering);
}

// One call, whose every wait for the relay is bounded.
function exchange(method, signal) {
  const late = new AbortController();
  async function within(milliseconds, step) {
    const timer = setTimeout(() => late.abort(), milliseconds);
    try {
      return await step;
    } catch {
      if (!signal?.aborted) tell(false);
      if (!late.signal.aborted)
        throw new ApiError(0, "unreachable", "The relay cannot be reached. Try again.");
      const advice = method === "GET" ? "Try again." : "It may still do this, so check before you try again.";
      throw new ApiError(0, "unreachable", `The relay did not answer in time. ${advice}`);
    } finally {
      clearTimeout(timer);
    }
  }
  return { within, signal: AbortSignal.any([late.signal, signal].filter(Boolean)) };
}

/** @param {string} token */
export function client(token, prefix = "") {
  /**
   * @param {string} method
   * @param {string} path
   * @param {{ query?: object, body?: object, data?: ArrayBuffer, signal?: AbortSignal, silence?: number }}
   *   [options] `silence` is how many milliseconds the answer may pause once it has begun.
   */
  async function begin(method, path, { query = {}, body, data, signal, silence = PATIENCE_MS } = {}) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
    const address = prefix + path + (given.length ? `?${new URLSearchParams(given)}` : "");
    const type = data ? "application/octet-stream" : "application/json";
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": type };
    const call = exchange(method, signal);
    const response = await call.within(
      PATIENCE_MS + (data?.byteLength ?? 0) / SLOWEST_BYTES_PER_MS,
      // With a cache, a browser holds a request back behind another tab's for the same address.
      fetch(address, {
        method,
        headers,
        signal: call.signal,
        cache: "no-store",
        body: data ?? JSON.stringify(body),
      }),
    );
    tell(![502, 503, 504].includes(response.status));
    if (response.ok) return { response, more: (step) => call.within(silence, step) };
    const { error } = await call.within(
      silence,
      response.json().catch(() => ({})),
    );
    throw new ApiError(
      response.status,
      error?.code,
      error?.message ?? `The relay answered ${response.status}.`,
    );
  }
  /**
   * For an answer that may take any time, so long as it keeps coming.
   * @type {(...request: Parameters<typeof begin>) => Promise<Response>}
   */
  async function send(...request) {
    const { response, more } = await begin(...request);
    const reader = response.body.getReader();
    async function pull(stream) {
      const { done, value } = await more(reader.read());
      if (done) stream.close();
      else stream.enqueue(value);
    }
    return new Response(new ReadableStream({ pull }), response);
  }
  async function json(method, path, options) {
    const { response, more } = await begin(method, path, options);
    return more(response.json());
  }
  /** @type {(method: string) => (path: string, body?: object) => Promise<any>} */
  const withBody = (method) => (path, body) => json(method, path, { body });
  return {
    send,
    /** @type {(path: string, query?: object) => Promise<any>} */
    get: (path, query) => json("GET", path, { query }),
    post: withBody("POST"),
    put: withBody("PUT"),
    patch: withBody("PATCH"),
    delete: withBody("DELETE"),
  };
}

// Every item of a list that has `items` and `next`.
export async function everyItem(api, path, query = {}) {
  const items = [];
  let cursor;
  do {
    const page = await api.get(path, { ...query, limit: 200, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

export const newId = () => crypto.randomUUID();

export function newSecret() {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
