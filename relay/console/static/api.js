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

/** @param {string} token */
export function client(token, prefix = "") {
  /**
   * @param {string} method
   * @param {string} path
   * @param {{ query?: object, body?: object, data?: ArrayBuffer, signal?: AbortSignal }} [options]
   */
  async function send(method, path, { query = {}, body, data, signal } = {}) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
    const address = prefix + path + (given.length ? `?${new URLSearchParams(given)}` : "");
    const type = data ? "application/octet-stream" : "application/json";
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": type };
    const response = await fetch(address, {
      method,
      headers,
      signal,
      body: data ?? JSON.stringify(body),
    }).catch(() => {
      throw new ApiError(0, "unreachable", "The relay cannot be reached. Try again.");
    });
    if (response.ok) return response;
    const { error } = await response.json().catch(() => ({}));
    throw new ApiError(
      response.status,
      error?.code,
      error?.message ?? `The relay answered ${response.status}.`,
    );
  }
  /** @type {(method: string) => (path: string, body?: object) => Promise<any>} */
  const withBody = (method) => async (path, body) => (await send(method, path, { body })).json();
  return {
    send,
    /** @type {(path: string, query?: object) => Promise<any>} */
    get: async (path, query) => (await send("GET", path, { query })).json(),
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
