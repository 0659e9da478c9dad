// The rooms of this browser, with what is unread and what waits in each.

import { ApiError, client, messageOf } from "../lib/api.js";
import { avatar } from "../lib/avatar.js";
import { badge, byId, fill, h, show, sync, text } from "../lib/dom.js";
import { addressAs, credentials, deviceKeys, forgetKey, loginsIn } from "../lib/storage.js";
import { noticeSwitch } from "./browser-notices.js";
import { refreshNeeds } from "./needs.js";
import { convertOldLogins } from "./old-logins.js";
import { page, slice, view } from "./state.js";
import { setTitle, unreadWords } from "./title.js";

/** @typedef {{ href: string, name: string, as: string, unread: number, more: boolean }} Room */

const EVERY_MS = 15_000;
const RETRY_MS = 2000;

const home = slice("home", {
  // Each credential's latest answer, which stands while the relay is away.
  answers: /** @type {Record<string, Room[]>} */ ({}),
  problem: "",
  timer: 0,
});

/** @param {string} credential @returns {Promise<Room[]>} */
async function roomsOf(credential) {
  const api = client(credential);
  const [rooms, counts] = await Promise.all([
    deviceKeys().includes(credential)
      ? api.get("/relay/v1/key").then((key) => [{ ...key, name: key.room_name }])
      : api.get("/v1/rooms"),
    api.get("/relay/v1/participants"),
  ]);
  return rooms.flatMap(({ room_id, name }) => {
    const login = loginsIn(room_id)
      .map((each) => each.get())
      .find((each) => each?.credential === credential);
    if (!login) return [];
    const count = counts.find((each) => each.room_id === room_id && each.session_id === login.session_id);
    const href = addressAs(room_id, login.session_id);
    return { href, name, as: login.name, unread: count?.unread ?? 0, more: Boolean(count?.more_unread) };
  });
}

/** @param {string} credential */
async function read(credential) {
  const rooms = await roomsOf(credential).catch((error) => {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    forgetKey(credential);
    return [];
  });
  home.answers = { ...home.answers, [credential]: rooms };
}

async function load() {
  clearTimeout(home.timer);
  /** @type {unknown[]} */
  const problems = [];
  const note = (/** @type {unknown} */ error) => problems.push(error);
  await convertOldLogins().catch(note);
  await Promise.all(credentials().map((credential) => read(credential).catch(note)));
  if (home.problem && !problems.length) refreshNeeds();
  home.problem = problems.length ? messageOf(problems[0]) : "";
  clearTimeout(home.timer);
  const soon = problems.some((each) => each instanceof ApiError && each.passing);
  home.timer = setTimeout(load, soon ? RETRY_MS : EVERY_MS);
}

/** @param {Room} room */
const drawRoom = ({ href, name, as, unread, more }) =>
  h(
    "li",
    {},
    h(
      "a.card.row.room-link",
      { href },
      avatar(name),
      h("strong", {}, text(name)),
      unread > 0 && badge(unreadWords(unread, more), "accent"),
      h("span.muted.small.end", {}, "as ", text(as)),
    ),
  );

view(() => {
  const rooms = credentials().flatMap((credential) => home.answers[credential] ?? []);
  sync(byId("rooms"), rooms, (room) => room.href, drawRoom);
  // Only an answer can show that there are none.
  byId("none").hidden = rooms.length > 0 || Boolean(home.problem);
  byId("notify").hidden = !rooms.length;
  byId("outage").hidden = !home.problem;
  show(
    byId("outage"),
    home.problem,
    (problem) => problem && `Your rooms could not be read, and this page keeps trying. ${problem}`,
  );
  const unread = rooms.reduce((sum, room) => sum + room.unread, 0);
  const more = rooms.some((room) => room.more);
  setTitle({ unread: unreadWords(unread, more) });
});

fill(byId("notify"), noticeSwitch());
await load();
page.started = true;
document.addEventListener("visibilitychange", () => document.hidden || load());
