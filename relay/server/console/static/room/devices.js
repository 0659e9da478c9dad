// This participant's devices and keys: adding one, revoking one, and signing this device out.

import { action, confirmLoss, copyable, dialog, field, typed } from "../lib/dialogs.js";
import { badge, fill, h, sync, text, time } from "../lib/dom.js";
import { room } from "./context.js";
import { addressAs, forgetLogin, loginsIn } from "../lib/storage.js";

/** @typedef {Api.ListedKey} Key */

const REFRESH_MS = 2000;

const keys = () => room.api.get("/keys");
const ownName = () => room.login.get()?.name ?? "";

// No event tells that a link was opened, so an open dialog asks.
/** @param {Parameters<typeof dialog>[0]} parts @param {() => Promise<void>} load */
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

/** @param {string} link */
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
      [h("strong", {}, text(ownName())), " in this room, so keep it to yourself."],
    ),
    h("img.qr-code", { src, alt: "QR code of the device link" }),
    copyable("Device link", link),
    h("p.muted.small", {}, "It works once, until ", time(expires_at), "."),
    caution(link) && h("p.notice.small", {}, caution(link)),
  );
  const outcome = h("div", { role: "status" });
  async function load() {
    if (offer.hidden) return;
    const key = (await keys()).find((each) => each.key_id === key_id);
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
    "This browser will need a new link, and its drafts and the keys made on it end. Your other devices stay.",
    "Sign out",
    async () => {
      await room.relay
        .delete("/relay/v1/key")
        .catch((error) => error.status === 401 || Promise.reject(error));
      forgetLogin(room.login, room.sessionId);
      location.assign("/");
    },
  );

const LIVES = { "30 days": 30, "90 days": 90, "A year": 365, "Until it is revoked": 0 };

async function makeKey() {
  const own = ownName();
  const lives = Object.entries(LIVES).map(([words, value]) =>
    h("option", { value, selected: value === 90 }, words),
  );
  const body = [
    h("p", {}, "With a key, a script or a CI job takes part in this room under one name."),
    field("Acts as", "name", { required: true, maxlength: 80, value: `${own}-ci`, autocomplete: "off" }),
    h(
      "p.muted.small",
      {},
      "The key cannot moderate. A new name is an agent’s.",
      room.key && [" It must begin with “", text(own), "-”. The key ends with this device."],
    ),
    h(
      "div.row",
      {},
      field("What it is for", "label", { maxlength: 80, placeholder: "Optional" }),
      field("Works for", "days", {}, "select", lives),
    ),
  ];
  /** @param {FormData} form */
  const submit = (form) =>
    room.api.post("/keys", {
      name: typed(form, "name").trim(),
      label: typed(form, "label").trim() || undefined,
      expires_in_seconds: Number(form.get("days")) * 86_400 || undefined,
      moderator: false,
    });
  const made = await dialog({ title: "Make a key", body, confirm: "Make the key", submit });
  if (!made) return;
  const use = h("p", {}, "Give it to the job as ", h("code", {}, "RELAY_KEY"), ". It is shown only now.");
  await dialog({ title: "Keep this key", body: [use, copyable("Key", made.key)] });
}

/** @param {Key[]} keys @returns {Set<string>} Those that this browser's own key ends with. */
function ancestorsIn(keys) {
  const found = new Set();
  for (let id = room.key?.parent_key_id; id; id = keys.find((each) => each.key_id === id)?.parent_key_id)
    found.add(id);
  return found;
}

/** @param {Key & { addedThis: boolean }} key @param {() => Promise<unknown>} reload */
function drawKey(key, reload) {
  const { key_id, label, device, pending, created_at, used_at, expires_at } = key;
  const name = pending ? "A link that nobody has opened" : (label ?? (device ? "A device" : key.name));
  const here = key_id === room.key?.key_id;
  const loss = pending
    ? "The link will not work."
    : "It stops at once. So do the devices, keys, subscriptions and invitations that were made with it" +
      (key.addedThis ? ", and this browser is one of them." : ".");
  async function revoke() {
    const submit = () => room.api.delete(`/keys/${key_id}`);
    if (await confirmLoss(["Revoke ", text(name), "?"], loss, "Revoke", submit)) await reload();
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
      (!device || key.session_id !== room.sessionId) && ["Acts as ", text(key.name), ". "],
      ["Made ", time(created_at)],
      used_at && [", last used ", time(used_at)],
      expires_at && [", works until ", time(expires_at)],
    ),
  );
}

export async function manageDevices() {
  // A toast would be behind the dialog.
  const problem = h("p.notice.bad", { role: "alert", hidden: true });

  /**
   * @param {string} title @param {boolean} device @param {string} empty
   * @param {string} label @param {() => Promise<void>} add
   */
  function section(title, device, empty, label, add) {
    const list = h("ul.plain.rows", { "aria-label": title });
    const none = h("p.muted.small", {}, empty);
    async function run() {
      problem.hidden = true;
      await add()
        .then(load)
        .catch((error) => Object.assign(problem, { hidden: false, textContent: error.message }));
    }
    const head = h("div.row", {}, h("h3", {}, title), action(label, run, "small.end"));
    return { device, list, none, element: h("section.stack", {}, head, none, list) };
  }
  const sections = [
    section("Your devices", true, "You have added no device.", "Add a device", addDevice),
    section("Your keys", false, "You have made no key for a script or a CI job.", "Make a key", makeKey),
  ];

  async function load() {
    const found = await keys();
    const ancestors = ancestorsIn(found);
    for (const { device, list, none } of sections) {
      const items = found
        .filter((key) => key.device === device)
        .map((key) => ({ ...key, addedThis: ancestors.has(key.key_id) }));
      [none.hidden, list.hidden] = [items.length > 0, !items.length];
      sync(
        list,
        items,
        (key) => key.key_id,
        (key) => drawKey(key, load),
      );
    }
  }

  await load();
  const about = h(
    "p.muted",
    {},
    ["You are ", h("strong", {}, text(ownName())), " in this room. "],
    "The computer or browser that joined under that name is not listed.",
  );
  const others = loginsIn(room.id)
    .flatMap((login) => login.get() ?? [])
    .filter((login) => login.session_id !== room.sessionId)
    .map(({ session_id, name }) =>
      h("p", {}, h("a", { href: addressAs(room.id, session_id) }, "Switch this browser to ", text(name))),
    );
  const body = [about, others, sections.map((each) => each.element), problem];
  await liveDialog({ title: "Devices and keys", body }, load);
}
