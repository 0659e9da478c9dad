// The room that this page shows, and who is looking.

import { client } from "./api.js";
import { toast } from "./dialogs.js";
import { byId, fill, h, text } from "./dom.js";
import { recallLogins, receiveLogin } from "./hand-over.js";
import { borrowLogin } from "./lending.js";
import { findLogin } from "./storage.js";
import { setTitle } from "./title.js";

const id = encodeURIComponent(location.pathname.split("/")[2]);
const problem = await receiveLogin(id)
  .finally(recallLogins)
  .then(
    () => null,
    (error) => error.message,
  );
if (!findLogin(id).get()) await borrowLogin(id);
const login = findLogin(id);
if (problem && login.get()) toast(problem);
const credential = login.get()?.credential;

export const room = {
  id,
  login,
  whyNoLogin:
    problem ?? "This browser has not joined it. Open an invitation link here, or run relay watch --web.",
  sessionId: login.get()?.session_id,
  own: `/participants/${login.get()?.session_id}`,
  machineId: null,
  info: null,
  attachmentLimits: null,
  sessions: [],
  closed: new AbortController(),
  api: client(credential, `/relay/v1/rooms/${id}`),
  protocol: client(credential, `/v1/rooms/${id}`),
  relay: client(credential),

  get moderates() {
    return this.info.moderators.includes(this.machineId);
  },
  get owns() {
    return this.info.owner_machine_id === this.machineId;
  },
  get others() {
    return this.sessions.filter((session) => session.session_id !== this.sessionId);
  },
  // A name is saved only once the relay has taken it.
  async renew(name = login.get().name) {
    await this.api.put(`/standing/${this.sessionId}`, { name });
    login.set({ ...login.get(), name });
  },
};

export const fullName = (machine, title) =>
  h("span.name", {}, h("span.muted", {}, text(machine), " / "), text(title));

export function nameOf(sessionId) {
  if (sessionId === room.sessionId) return "you";
  const session = room.sessions.find((each) => each.session_id === sessionId);
  return session ? session.title || session.machine_name : `session ${sessionId.slice(0, 8)}`;
}

// Take everything of the room off the page.
export function close(reason) {
  room.closed.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  setTitle({ name: "Room", unread: "" });
  const notice = h("p.notice", { role: "alert" }, reason);
  fill(
    byId("main"),
    h(
      "div.narrow.stack",
      {},
      h("h1", {}, "You cannot see this room"),
      notice,
      h("a", { href: "/" }, "Your rooms"),
    ),
  );
}

// Wrap a load so that it runs once at a time, again if it was asked for meanwhile, and until it succeeds.
export function serialWithRetry(load) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && !room.closed.signal.aborted) {
      wanted = false;
      let rest = 150;
      try {
        await load();
      } catch (error) {
        if (room.closed.signal.aborted) break;
        if (error.passing) [wanted, rest] = [true, 1000];
        else if (error.status === 401 || error.status === 403) close(error.message);
        else toast(error.message);
      }
      if (wanted) await new Promise((resolve) => setTimeout(resolve, rest));
    }
    running = false;
  };
}
