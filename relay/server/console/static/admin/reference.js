// The API reference, drawn from the relay's own description.

import { action, toast } from "../lib/dialogs.js";
import { badge, byId, fill, h } from "../lib/dom.js";
import { exampleOf } from "./reference-examples.js";
import { api, patternsOf, resolved, typeOf } from "./reference-schemas.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Content, Operation, Route, Schema } from "./reference-schemas.js" */

/** @type {Record<string, string>} */
const TONES = { get: "good", delete: "bad" };

const prose = (words = "") => words.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {HTMLElement} commands */
function withCopy(commands) {
  async function copy() {
    await navigator.clipboard.writeText(`${commands.textContent}\n`);
    toast("Copied.", "good");
  }
  return h("div.commands", {}, commands, action("Copy", copy, "quiet"));
}

/** @param {string} name @param {Schema} schema @param {boolean} [required] @param {string} [description] */
function drawField(name, schema, required, description) {
  const fallback = resolved(schema).default;
  const optional =
    fallback === undefined || fallback === null ? "optional" : `${JSON.stringify(fallback)} by default`;
  return h(
    "li",
    {},
    h("code", {}, name),
    " ",
    h("span.muted", {}, typeOf(schema), !required && `, ${optional}`),
    " ",
    prose(description),
    patternsOf(schema).map((pattern) => h("p.muted", {}, "Matches ", h("code", {}, pattern))),
    drawFields(schema),
  );
}

/** @param {Schema} given @returns {Child} */
function drawFields(given) {
  const schema = resolved(given);
  if (schema.items) return drawFields(schema.items);
  if (schema.anyOf) return schema.anyOf.map(drawFields);
  const fields = Object.entries(schema.properties ?? {});
  return (
    fields.length > 0 &&
    h(
      "ul",
      {},
      fields.map(([name, each]) => drawField(name, each, schema.required?.includes(name), each.description)),
    )
  );
}

/** @param {Content} content */
const drawBody = (content) =>
  content["application/json"]
    ? drawFields(content["application/json"].schema)
    : h("p.muted", {}, Object.keys(content).join(" or "));

/** @param {Operation} operation @param {string} example */
function drawDetails({ description, parameters = [], requestBody, responses }, example) {
  const [type, { schema }] = Object.entries(responses[200].content)[0];
  const errors = Object.entries(responses).filter(([status]) => status !== "200");
  return h(
    "div.stack.small",
    {},
    h("p", {}, prose(description)),
    h("h3", {}, "Example"),
    withCopy(h("pre", {}, example)),
    parameters.length > 0 && [
      h("h3", {}, "Parameters"),
      h(
        "ul",
        {},
        parameters.map((each) =>
          drawField(each.name, each.schema, each.required, `In the ${each.in}. ${each.description ?? ""}`),
        ),
      ),
    ],
    requestBody && [h("h3", {}, "Body"), drawBody(requestBody.content)],
    h("h3", {}, "Answer"),
    type === "application/json"
      ? [
          h("p.muted", {}, resolved(schema).items && "A list. ", prose(resolved(schema).description)),
          drawFields(schema),
        ]
      : h("p.muted", {}, Object.keys(responses[200].content).join(" or ")),
    errors.length > 0 && [
      h("h3", {}, "Errors"),
      h(
        "ul",
        {},
        errors.map(([status, each]) => h("li", {}, `${status} `, prose(resolved(each).description))),
      ),
    ],
  );
}

/** @param {Route} route */
function drawOperation({ method, path, operation }) {
  const summary = h(
    "summary",
    {},
    badge(method.toUpperCase(), TONES[method] ?? "accent"),
    " ",
    h("span.mono", {}, path),
    " ",
    h("span.muted.small", {}, operation.summary),
  );
  const details = h("details.operation", {}, summary);
  details.addEventListener(
    "toggle",
    () => details.append(drawDetails(operation, exampleOf({ method, path, operation }))),
    { once: true },
  );
  return details;
}

function draw() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const operations = Object.entries(api.paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ method, path, operation })),
    )
    .filter(({ method, path, operation }) =>
      `${method} ${path} ${operation.summary} ${operation.description}`.toLowerCase().includes(wanted),
    );
  const groups = [...Map.groupBy(operations, ({ operation }) => operation.tags[0])];
  const sections = groups.map(([tag, found]) =>
    h("section.card", {}, h("h2", {}, tag), found.map(drawOperation)),
  );
  fill(byId("operations"), sections.length ? sections : h("p.muted", {}, "Nothing matches."));
}

byId("origin").textContent = location.origin;
for (const step of byId("first-message").querySelectorAll("pre"))
  step.previousElementSibling?.after(withCopy(step));
fill(byId("about"), prose(api.info.description));
byId("filter").addEventListener("input", draw);
draw();
