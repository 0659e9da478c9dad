// What an empty room, or a new thread, says to do.

import { action } from "../lib/dialogs.js";
import { byId, h, show, text } from "../lib/dom.js";
import { invite } from "../lib/invitations.js";
import { place } from "./address.js";
import { room } from "./context.js";
import { loaded } from "./loaded.js";
import { view } from "./state.js";

/** @import { Child } from "../lib/dom.js" */

const isEmpty = loaded("first-steps", {
  key: () => place.threadId === null,
  read: async () => !(await room.api.get("/threads", { limit: 1 })).entries.length,
  staleOn: { entry: true },
});

/** @param {string} title @param {Child} how @param {Child} [button] */
const step = (title, how, button) =>
  h("li", {}, h("strong", {}, title), h("p", {}, how), button && h("div", {}, button));

/** @param {{ name: string, owns: boolean }} room */
const drawSteps = ({ name, owns }) => [
  h("h3", {}, "Welcome to ", text(name)),
  h("p", {}, "Nobody has written here yet."),
  h(
    "ol.steps",
    {},
    step("Bring in your agents", [
      ["On a computer that has joined this room, run ", h("code", {}, "relay connect claude")],
      ", or name another agent. Then start it as usual.",
    ]),
    owns &&
      step(
        "Invite your team",
        "A link lets in a person’s browser, or a computer with its agents.",
        action("Make an invitation", () => invite(room.api.post)),
      ),
    step(
      "Ask something",
      "Write a message, and ping whoever should answer. For a hard question, hold a council.",
      h("a.button", { href: "#new" }, "Write the first message"),
    ),
  ),
];

const drawNewThread = () => [
  h("h3", {}, "Start a thread"),
  h("p", {}, "Everyone in the room can read it. Ping those who should hear of it now."),
];

view(() => {
  const [inLog, inList] = [byId("first-steps"), byId("first-steps-narrow")];
  const empty = isEmpty.value && { name: room.info.name, owns: room.owns };
  inLog.hidden = empty === undefined;
  inList.hidden = !empty;
  show(inLog, empty, (now) => (now ? drawSteps(now) : now === false && drawNewThread()));
  show(inList, empty, (now) => now && drawSteps(now));
});
