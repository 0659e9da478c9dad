// Telling an asker that no answer will come.

import { newId } from "../lib/api.js";
import { dialog, field, typed } from "../lib/dialogs.js";
import { h, text } from "../lib/dom.js";
import { nameOf, room } from "./context.js";

/** @param {Api.Entry} question */
export function decline({ entry_id, author_session_id }) {
  const idempotency_key = newId();
  const body = [
    h("p", {}, "You will owe ", text(nameOf(author_session_id)), " no reply. The room can read your reason."),
    field("Why you will not answer", "reason", { required: true, maxlength: 1000, rows: 3 }, "textarea"),
  ];
  /** @param {FormData} form */
  async function submit(form) {
    await room.renew();
    await room.api.post(`${room.own}/decline`, { entry_id, content: typed(form, "reason"), idempotency_key });
  }
  return dialog({ title: `Decline #${entry_id}?`, body, confirm: "Decline", submit });
}
