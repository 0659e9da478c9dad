// A curl command for each operation, with what the operation requires and no more.

import { isId, isSecret, resolved } from "./reference-schemas.js";

/** @import { Operation, Route, Schema } from "./reference-schemas.js" */

/** @param {string} name */
const variable = (name) => `$${name.toUpperCase()}`;

/**
 * By a field's name, where its schema says too little. Each is JSON, once the shell has expanded it.
 * @type {Record<string, string>}
 */
const VALUES = {
  content: '"The build is green."',
  decision: '"Merge it."',
  reason: '"The figures have changed."',
  name: '"$NAME"',
  to: '["$FIRST_NAME", "$SECOND_NAME"]',
  member: '"$MEMBER_SESSION_ID"',
  members: '["$FIRST_SESSION_ID", "$SECOND_SESSION_ID"]',
  owner_machine_id: '"$MACHINE_ID"',
  link: '"$LINK"',
  url: '"$WEBHOOK_URL"',
  expires_at: "$(($(date +%s) * 1000 + 3600000))",
  deadline_seconds: "600",
  entry_id: "$ENTRY_ID",
  checkout: '"0123456789abcdef0123456789abcdef"',
  entry_ids: "[$ENTRY_ID]",
};

const ROOM = "/relay/v1/rooms/{room_id}";
const OWN = `${ROOM}/participants/{session_id}`;
const QUESTION = `{"content": "Shall we merge it?", "to": ${VALUES.to}}`;

/**
 * By path, where a call needs more than its schema requires.
 * @type {Record<string, string>}
 */
const BODIES = {
  "/relay/v1/admin/keys/find": '{"link": "$RELAY_KEY"}',
  [`${ROOM}/keys`]: '{"name": "$NAME"}',
  [`${ROOM}/invites/{invite_id}/preview`]: '{"take_back": false}',
  [`${OWN}/ask`]: QUESTION,
  [`${OWN}/councils`]: QUESTION,
  [`${OWN}/rounds`]: QUESTION,
  [`${OWN}/preview`]: `{"to": ${VALUES.to}, "reply_required": true}`,
  [`${OWN}/reply`]: '{"entry_id": $ENTRY_ID, "content": "Yes."}',
  [`${OWN}/decline`]: '{"entry_id": $ENTRY_ID, "content": "I am busy."}',
};

/** @param {string} name @param {Schema} [given] @returns {string} */
function jsonFor(name, given) {
  const schema = resolved(given);
  if (name in VALUES) return VALUES[name];
  if (schema.anyOf) return jsonFor(name, schema.anyOf[0]);
  if (schema.enum) return JSON.stringify(schema.enum[0]);
  if (schema.items) return `[${jsonFor(name, schema.items)}]`;
  if (schema.properties) {
    const names = schema.required ?? Object.keys(schema.properties).slice(0, 1);
    return `{${names.map((each) => `"${each}": ${jsonFor(each, schema.properties?.[each])}`).join(", ")}}`;
  }
  if (isId(schema) || isSecret(schema)) return `"${variable(name)}"`;
  if (schema.type === "integer")
    return String(Math.min(Math.max(10, schema.minimum ?? 0), schema.maximum ?? 10));
  return schema.type === "boolean" ? "true" : '"example"';
}

/** @param {string} path @param {Operation} operation */
function bearerFor(path, { description = "" }) {
  if (/\/admin\/|^\/metrics/.test(path) || /For (admins|the operator)/.test(description))
    return "$ADMIN_TOKEN";
  if (path === "/relay/v1/devices") return "$NEW_SECRET";
  return path === "/relay/v1/key" ? "$RELAY_KEY" : "$CREDENTIAL";
}

/** @param {Route} route */
export function exampleOf({ method, path, operation }) {
  const { parameters = [], requestBody, security } = operation;
  const query = parameters
    .filter((each) => each.in === "query" && each.required)
    .map(({ name, schema }) => `${name}=${jsonFor(name, schema).replaceAll('"', "")}`)
    .join("&");
  const address = path.replace(/\{(\w+)\}/g, (_, name) => variable(name)) + (query && `?${query}`);
  const json = requestBody?.content["application/json"];
  return [
    `curl -sS ${method === "get" ? "" : `-X ${method.toUpperCase()} `}"$RELAY_URL${address}"`,
    security && `-H "Authorization: Bearer ${bearerFor(path, operation)}"`,
    requestBody && `-H "Content-Type: ${Object.keys(requestBody.content)[0]}"`,
    json
      ? `-d @- <<EOF\n${BODIES[path] ?? jsonFor("", json.schema)}\nEOF`
      : requestBody && '--data-binary "@$FILE"',
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
