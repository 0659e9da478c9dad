// This participant's subscriptions to notices: adding, testing and removing them.

import { noticeSwitch } from "./browser-notices.js";
import { messageOf } from "../lib/api.js";
import { action, check, copyable, dialog, field, typed } from "../lib/dialogs.js";
import { fill, h, sync, text } from "../lib/dom.js";
import { room } from "./context.js";
import { lastAttempt, stateBadge, terms, unsubscribe } from "../lib/subscriptions.js";

/** @typedef {Api.Route<"POST /relay/v1/rooms/{room_id}/participants/{session_id}/subscriptions">["body"]} Terms */

const FORMATS = {
  "": "Automatic",
  json: "JSON, signed",
  slack: "Slack",
  discord: "Discord",
  teams: "Teams",
  ntfy: "ntfy",
};

async function add() {
  const wait = field("Seconds to wait", "after", { type: "number", min: 0, max: 86400, placeholder: 30 });
  /** @param {Event} event */
  const onchange = ({ target }) =>
    wait
      .querySelector("input")
      ?.toggleAttribute("disabled", /** @type {HTMLInputElement} */ (target).checked);
  const formats = Object.entries(FORMATS).map(([value, label]) =>
    Object.assign(h("option", {}, label), { value }),
  );
  const body = [
    field("Address", "url", {
      type: "url",
      required: true,
      autocomplete: "off",
      placeholder: "https://ntfy.sh/YOUR-SECRET-TOPIC",
    }),
    h("div.row", {}, field("Format", "format", {}, "select", formats), wait),
    h("p.muted.small", {}, "What you read within the wait is not sent. The address is never shown again."),
    check("Include the text of messages", "with_text"),
    room.moderates && check("Send the room's events instead, for a bot", "events", { onchange }),
  ];
  /** @param {FormData} form */
  async function submit(form) {
    await room.renew();
    return room.api.post(`${room.own}/subscriptions`, {
      url: typed(form, "url"),
      format: /** @type {Terms["format"]} */ (typed(form, "format")) || undefined,
      after_seconds: form.get("after") ? Number(form.get("after")) : undefined,
      with_text: form.has("with_text"),
      events: form.has("events"),
    });
  }
  const made = await dialog({ title: "Add a subscription", body, confirm: "Subscribe", submit });
  if (!made?.secret) return;
  const why = h("p", {}, "It signs each notice, as Standard Webhooks specifies. It is shown only now.");
  await dialog({ title: "Keep this secret", body: [why, copyable("Signing secret", made.secret)] });
}

export async function manageNotifications() {
  const list = h("ul.plain.rows", { "aria-label": "Subscriptions" });
  const none = h("p.muted", {}, "You have no subscription in this room.");
  // A toast would be behind the dialog.
  const outcome = h("div", { role: "status" });
  /** @param {string} words @param {string} tone */
  const say = (words, tone) => fill(outcome, h(`p.notice.${tone}`, {}, words));

  async function load() {
    const found = await room.api.get(`${room.own}/subscriptions`);
    none.hidden = found.length > 0;
    sync(list, found, (each) => each.subscription_id, draw);
  }

  /** @param {() => Promise<unknown>} run */
  const thenLoad = (run) => async () => {
    fill(outcome);
    try {
      await run();
      await load();
    } catch (error) {
      say(messageOf(error), "bad");
    }
  };

  /** @param {Api.Subscription} subscription */
  async function test({ subscription_id }) {
    say("Sending a test notice…", "accent");
    const { error } = await room.api.post(`${room.own}/subscriptions/${subscription_id}/test`);
    say(error ? `The test failed. ${error}` : "The test notice arrived.", error ? "bad" : "good");
  }

  /** @param {Api.Subscription} each */
  function draw(each) {
    /** @param {string} label @param {() => Promise<unknown>} run */
    const button = (label, run) =>
      action(label, thenLoad(run), "quiet", { "aria-label": `${label} ${each.site}` });
    return h(
      "li",
      {},
      h(
        "div.row",
        {},
        h("strong", {}, text(each.site)),
        stateBadge(each),
        h(
          "span.row.end",
          {},
          button("Test", () => test(each)),
          button("Remove", () => unsubscribe(room.relay, each)),
        ),
      ),
      h("div.small", {}, terms(each), lastAttempt(each)),
    );
  }

  await load();
  const about = h(
    "p",
    {},
    "Be told on your phone, in Slack, Discord or Teams, or at any webhook when something here needs you.",
  );
  const adding = h("div", {}, action("Add a subscription", thenLoad(add), "primary"));
  await dialog({ title: "Notifications", body: [noticeSwitch(), about, none, list, outcome, adding] });
}
