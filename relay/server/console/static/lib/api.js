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

/** @param {boolean} answering */
function tell(answering) {
  for (const watcher of watchers) watcher(answering);
}

/**
 * One call, whose every wait for the relay is bounded.
 * @param {string} method @param {AbortSignal} [signal]
 */
function exchange(method, signal) {
  const late = new AbortController();
  /** @template T @param {number} milliseconds @param {Promise<T>} step */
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
  return { within, signal: AbortSignal.any(signal ? [late.signal, signal] : [late.signal]) };
}

/**
 * @template {string} [Prefix=""]
 * @param {string} token
 * @param {Prefix} [prefix] What every path begins with.
 */
export function client(token, prefix) {
  /** @param {string} method @param {string} path @param {Api.Options<object, unknown>} [options] */
  async function begin(method, path, options = {}) {
    const { query = {}, body, data, sharing = 1, signal, silence = PATIENCE_MS } = options;
    const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
    const address = (prefix ?? "") + path + (given.length ? `?${new URLSearchParams(given)}` : "");
    const type = data ? "application/octet-stream" : "application/json";
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": type };
    const call = exchange(method, signal);
    const response = await call.within(
      PATIENCE_MS + ((data?.byteLength ?? 0) * sharing) / SLOWEST_BYTES_PER_MS,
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
    /** @template T @param {Promise<T>} step */
    const more = (step) => call.within(silence, step);
    if (response.ok) return { response, more };
    /** @type {Partial<Api.Error>} */
    const { error } = await more(response.json().catch(() => ({})));
    throw new ApiError(
      response.status,
      error?.code ?? "unknown",
      error?.message ?? `The relay answered ${response.status}.`,
    );
  }
  /** @param {Parameters<typeof begin>} request */
  async function send(...request) {
    const { response, more } = await begin(...request);
    if (!response.body) return response;
    const reader = response.body.getReader();
    /** @param {ReadableStreamDefaultController} stream */
    async function pull(stream) {
      const { done, value } = await more(reader.read());
      if (done) stream.close();
      else stream.enqueue(value);
    }
    return new Response(new ReadableStream({ pull }), response);
  }
  /** @param {Parameters<typeof begin>} request */
  async function json(...request) {
    const { response, more } = await begin(...request);
    return more(response.json());
  }
  /** @param {string} method */
  const withBody = (method) => (/** @type {string} */ path, /** @type {unknown} */ body) =>
    json(method, path, { body });
  /** @param {string} path @param {object} [query] */
  const get = (path, query) => json("GET", path, { query });
  const [post, put, patch] = ["POST", "PUT", "PATCH"].map(withBody);
  // The network's edge: from here on, an answer is taken to be what openapi.json says.
  return /** @type {Api.Client<Prefix>} */ ({ send, get, post, put, patch, delete: withBody("DELETE") });
}

/**
 * Every item of a list that comes in pages.
 * @template Item
 * @param {(page: { limit: number, cursor?: string }) => Promise<{ items: Item[], next?: string }>} read
 */
export async function everyItem(read) {
  let page = await read({ limit: 200 });
  const items = page.items;
  while (page.next) {
    page = await read({ limit: 200, cursor: page.next });
    items.push(...page.items);
  }
  return items;
}

/** What to tell a person of something that was thrown. @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

export const newId = () => crypto.randomUUID();

export function newSecret() {
  const bytes = crypto.getRandomValues(new Uint8Array(32));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
