// The room page: its parts, and how it starts. Each part draws itself from the one state.

import { ApiError, watchRelay } from "../lib/api.js";
import { dialog, field, typed } from "../lib/dialogs.js";
import { byId, control, h } from "../lib/dom.js";
import { followAddress, place } from "./address.js";
import { close, readOpening, room } from "./context.js";
import { serialWithRetry } from "./loaded.js";
import { showAttention } from "./mark-read.js";
import { drawNow, page, view } from "./state.js";
import { follow } from "./stream.js";
import "./bar.js";
import "./board.js";
import "./composer.js";
import "./first-steps.js";
import "./needs.js";
import "./panel.js";
import "./people.js";
import "./pins.js";
import "./thread.js";
import "./unread.js";

// On a narrow screen one pane shows at a time.
view(() => {
  Object.assign(byId("room"), { hidden: false }).dataset.view = place.pane;
  for (const button of byId("views").querySelectorAll("button"))
    button.ariaPressed = String(button.dataset.view === place.pane);
});

for (const button of byId("views").querySelectorAll("button"))
  button.addEventListener("click", () => (place.pane = button.dataset.view ?? place.pane));

addEventListener("hashchange", () => {
  if (!followAddress() || !page.started || page.closed.signal.aborted) return;
  drawNow();
  if (place.kind === "new") control(byId("composer"), "content").focus();
  else if (place.pane === "thread") byId("thread-title").focus();
});

// A link to where we are changes no address, but it must still show its thread or message.
byId("room").addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a")?.href === location.href) followAddress();
});

// Once the room is shown, its bar says so.
watchRelay((answering) => {
  if (!page.closed.signal.aborted) byId("outage").hidden = answering || page.started;
});

/** After a week away a name lapses, and someone else may have taken it. @param {unknown} problem */
function chooseAnotherName(problem) {
  if (!(problem instanceof ApiError && problem.status === 409)) throw problem;
  const body = [
    h("p", {}, problem.message),
    field("Your name in the room", "name", { required: true, maxlength: 80 }),
  ];
  return dialog({
    title: "Choose a name",
    body,
    confirm: "Use this name",
    submit: (form) => room.renew(typed(form, "name")),
  });
}

const start = serialWithRetry(async () => {
  const threadId = (place.kind === "thread" && place.number) || undefined;
  await Promise.all([readOpening(threadId), room.renew().catch(chooseAnotherName)]);
  page.started = true;
  showAttention();
  follow();
});

if (!followAddress()) place.visit++;
if (room.login.get()) start();
else close(room.whyNoLogin);
