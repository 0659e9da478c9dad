// This participant's devices: adding one, revoking one, and signing this one out.

import { action, confirmLoss, copyable, dialog } from "../lib/dialogs.js";
import { badge, fill, h, sync, text, time } from "../lib/dom.js";
import { room } from "./context.js";
import { addressAs, forgetLogin, loginsIn } from "../lib/storage.js";

const REFRESH_MS = 2000;

const devices = async () =>
  (await room.api.get("/keys")).filter((key) => key.device && key.session_id === room.sessionId);

// No event tells that a link was opened, so an open dialog asks.
async function liveDialog(parts, load) {
  let open = true;
  async function keepFresh() {
    if (!open) return;
    await load().catch(() => null);
    setTimeout(keepFresh, REFRESH_MS);
  }
  setTimeout(keepFresh, REFRESH_MS);
  await dialog(parts);
  open = false;
}

function caution(link) {
  const { hostname, hash } = new URL(link);
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname))
    return [
      "Only this computer can reach this address. For a phone, use ",
      h("code", {}, "relay serve --lan"),
      ".",
    ];
  return hash.includes(".sha256-") && "This relay made its own certificate, so the other browser will warn.";
}

export async function addDevice() {
  const { key_id, link, expires_at } = await room.api.post(`${room.own}/device-links`, {});
  const { svg } = await room.api.post("/qr-code", { link });
  const src = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  const offer = h(
    "div.stack",
    {},
    h(
      "p",
      {},
      ["Scan this with your phone, or open the link there. Whoever opens it becomes "],
      [h("strong", {}, text(room.login.get().name)), " in this room, so keep it to yourself."],
    ),
    h("img.qr-code", { src, alt: "QR code of the device link" }),
    copyable("Device link", link),
    h("p.muted.small", {}, "It works once, until ", time(expires_at), "."),
    caution(link) && h("p.notice.small", {}, caution(link)),
  );
  const outcome = h("div", { role: "status" });
  async function load() {
    if (offer.hidden) return;
    const key = (await devices()).find((each) => each.key_id === key_id);
    if (key?.pending) return;
    offer.hidden = true;
    fill(
      outcome,
      key
        ? h("p.notice.good", {}, "Added ", text(key.label ?? "the device"), ".")
        : h("p.notice", {}, "This link no longer works. Close this, and press “Add a device” for a new one."),
    );
  }
  await liveDialog({ title: "Add a device", body: [offer, outcome] }, load);
  URL.revokeObjectURL(src);
}

export const signOut = () =>
  confirmLoss(
    "Sign out of this room?",
    "This browser will need a new link, and its drafts here are erased. Your other devices stay.",
    "Sign out",
    async () => {
      await room.relay
        .delete("/relay/v1/key")
        .catch((error) => error.status === 401 || Promise.reject(error));
      forgetLogin(room.login, room.sessionId);
      location.assign("/");
    },
  );

export async function manageDevices() {
  const list = h("ul.plain.stack", { "aria-label": "Your devices" });
  const none = h("p.muted", {}, "You have added no device.");

  function draw({ key_id, label, pending, created_at, used_at, expires_at, addedThis }) {
    const name = pending ? "A link that nobody has opened" : (label ?? "A device");
    const here = key_id === room.key?.key_id;
    const loss = pending
      ? "The link will not work."
      : "It stops at once. So do the devices, subscriptions and invitations that were made on it" +
        (addedThis ? ", and this browser is one of them." : ".");
    async function revoke() {
      const submit = () => room.api.delete(`/keys/${key_id}`);
      if (await confirmLoss(["Revoke ", text(name), "?"], loss, "Revoke", submit)) await load();
    }
    return h(
      "li",
      {},
      h(
        "div.row.unbroken",
        {},
        h("span", {}, h("strong", {}, text(name)), here && [" ", badge("this browser", "accent")]),
        here
          ? action("Sign out", signOut, "quiet.end")
          : action("Revoke", revoke, "quiet.end", { "aria-label": `Revoke ${name}` }),
      ),
      h(
        "p.muted.small",
        {},
        ["Made ", time(created_at)],
        used_at && [", last used ", time(used_at)],
        expires_at && [", works until ", time(expires_at)],
      ),
    );
  }

  async function load() {
    const found = await devices();
    const ancestors = new Set();
    for (
      let key = room.key;
      key?.parent_key_id;
      key = found.find((each) => each.key_id === key.parent_key_id)
    )
      ancestors.add(key.parent_key_id);
    none.hidden = found.length > 0;
    const items = found.map((key) => ({ ...key, addedThis: ancestors.has(key.key_id) }));
    sync(list, items, (key) => key.key_id, draw);
  }

  await load();
  const about = h(
    "p",
    {},
    ["Each is ", h("strong", {}, text(room.login.get().name)), " in this room. "],
    "The computer or browser that joined under that name is not listed.",
  );
  const others = loginsIn(room.id)
    .map((login) => login.get())
    .filter((login) => login.session_id !== room.sessionId)
    .map(({ session_id, name }) =>
      h("p", {}, h("a", { href: addressAs(room.id, session_id) }, "Switch this browser to ", text(name))),
    );
  await liveDialog({ title: "Devices", body: [about, none, list, others] }, load);
}
