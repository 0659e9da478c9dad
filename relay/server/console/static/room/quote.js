// The message that is being answered, quoted in the box.

import { byId, h, show, text } from "../lib/dom.js";
import { inAnswerTo } from "./aim.js";
import { learnNames, nameOf } from "./context.js";
import { fetchEntry, rendered } from "./entry.js";
import { loaded } from "./loaded.js";
import { view } from "./state.js";

export const quoted = loaded("quote", {
  key: inAnswerTo,
  async read(entryId) {
    const entry = await fetchEntry(entryId);
    if (entry) learnNames([entry]);
    return entry ?? null;
  },
  staleOn: { redaction: true },
});

view(() => {
  const [id, entry] = [inAnswerTo(), quoted.value];
  const author = entry && (entry.author_machine_id ? nameOf(entry.author_session_id) : "the relay");
  byId("quote").hidden = !id;
  show(byId("quote"), { id, author, html: entry?.html }, ({ html }) => {
    const from = author ? [", from ", text(author)] : entry === null && ", which is no longer kept";
    return id ? [h("p.small.muted", {}, `In answer to #${id}`, from), html && rendered(html)] : null;
  });
});
