// The rooms of this browser, with what is unread and what waits in each.

import { client } from "../lib/api.js";
import { noticeSwitch } from "./browser-notices.js";
import { badge, byId, fill, h, sync, text } from "../lib/dom.js";
import { refreshNeeds, startNeeds } from "./needs.js";
import { convertOldLogins } from "./old-logins.js";
import { addressAs, credentials, deviceKeys, forgetKey, loginsIn } from "../lib/storage.js";
import { setTitle, unreadWords } from "./title.js";

const EVERY_MS = 15_000;
const RETRY_MS = 2000;

/** @type {Map<string, any[]>} Each credential's latest answer, which stands while the relay is away. */
const answers = new Map();
let timer = null;
let failing = false;

async function read(credential) {
  const [api, isKey] = [client(credential), deviceKeys().includes(credential)];
  try {
    const [rooms, counts] = await Promise.all([
      isKey
        ? api.get("/relay/v1/key").then((key) => [{ ...key, name: key.room_name }])
        : api.get("/v1/rooms"),
      api.get("/relay/v1/participants"),
    ]);
    const mine = rooms.flatMap(({ room_id, name }) => {
      const login = loginsIn(room_id)
        .map((each) => each.get())
        .find((each) => each.credential === credential);
      if (!login) return [];
      const count = counts.find((each) => each.room_id === room_id && each.session_id === login.session_id);
      const href = addressAs(room_id, login.session_id);
      return { href, name, as: login.name, unread: count?.unread ?? 0, more: count?.more_unread };
    });
    answers.set(credential, mine);
  } catch (error) {
    if (error.status !== 401) throw error;
    answers.delete(credential);
    forgetKey(credential);
  }
}

function drawRoom({ href, name, as, unread, more }) {
  return h(
    "li.card.row",
    {},
    h("a", { href }, h("strong", {}, text(name))),
    unread > 0 && badge(unreadWords(unread, more), "accent"),
    h("span.muted.end", {}, "as ", text(as)),
  );
}

function draw(problem) {
  const rooms = credentials().flatMap((credential) => answers.get(credential) ?? []);
  sync(byId("rooms"), rooms, (room) => room.href, drawRoom);
  // Only an answer can show that there are none.
  byId("none").hidden = rooms.length > 0 || Boolean(problem);
  byId("notify").hidden = !rooms.length;
  byId("outage").hidden = !problem;
  const words = problem ? `Your rooms could not be read, and this page keeps trying. ${problem.message}` : "";
  if (byId("outage").textContent !== words) byId("outage").textContent = words;
  const unread = rooms.reduce((sum, room) => sum + room.unread, 0);
  setTitle({
    unread: unreadWords(
      unread,
      rooms.some((room) => room.more),
    ),
  });
}

async function load() {
  clearTimeout(timer);
  const problems = [];
  const note = (error) => problems.push(error);
  await convertOldLogins().catch(note);
  await Promise.all(credentials().map((credential) => read(credential).catch(note)));
  draw(problems[0]);
  if (failing && !problems.length) refreshNeeds();
  failing = problems.length > 0;
  clearTimeout(timer);
  timer = setTimeout(load, problems.some((each) => each.passing) ? RETRY_MS : EVERY_MS);
}

fill(byId("notify"), noticeSwitch());
await load();
startNeeds();
document.addEventListener("visibilitychange", () => document.hidden || load());
