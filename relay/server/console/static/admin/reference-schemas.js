// The relay's own description, and what its schemas mean.

export const api = await (await fetch("/openapi.json")).json();

export function resolved(node = {}) {
  if (!node.$ref) return node;
  const [section, name] = node.$ref.split("/").slice(-2);
  return { ...api.components[section][name], ...node, $ref: undefined };
}

export const isId = (schema) => schema.pattern?.startsWith("^[0-9a-f]{8}-");
export const isSecret = (schema) => schema.pattern?.endsWith("{43,128}$");

function bounds(least, most, unit) {
  if (most === undefined) return least ? ", not empty" : "";
  return `, ${least ? `${least} to` : "up to"} ${most} ${unit}`;
}

export function typeOf(given) {
  const schema = resolved(given);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.enum || "const" in schema)
    return (schema.enum ?? [schema.const]).map((each) => JSON.stringify(each)).join(" | ");
  if (schema.type === "array")
    return `list of ${typeOf(schema.items)}${bounds(schema.minItems, schema.maxItems, "items")}`;
  if (isId(schema)) return "UUID in lower case";
  if (isSecret(schema)) return "secret";
  if (schema.maximum < 1e15) return `${schema.type}, ${schema.minimum} to ${schema.maximum}`;
  if (schema.minimum !== undefined) return `${schema.type}, from ${schema.minimum}`;
  return (schema.type ?? "any") + bounds(schema.minLength, schema.maxLength, "characters");
}

/** @returns {string[]} Its own pattern, or those of its items and alternatives. */
export function patternsOf(given) {
  const { pattern, items, anyOf = [] } = resolved(given);
  return [pattern, ...[items, ...anyOf].filter(Boolean).flatMap(patternsOf)].filter(Boolean);
}
