// The relay's own description, and what its schemas mean.

/**
 * The parts of OpenAPI that the reference shows.
 * @typedef {Partial<{ $ref: string, type: string, description: string, pattern: string, default: unknown,
 *   const: unknown, enum: unknown[], anyOf: Schema[], items: Schema, properties: Record<string, Schema>,
 *   required: string[] } & Record<`${"min" | "max"}${"imum" | "Length" | "Items"}`, number>>} Schema
 * @typedef {Record<string, { schema: Schema }>} Content
 * @typedef {{ name: string, in: string, required?: boolean, description?: string, schema: Schema }} Parameter
 * @typedef {{ summary: string, description?: string, tags: string[], parameters?: Parameter[],
 *   security?: unknown[], requestBody?: { content: Content },
 *   responses: Record<string, Schema & { content: Content }> }} Operation
 * @typedef {{ method: string, path: string, operation: Operation }} Route
 */

/**
 * @type {{ info: { description: string }, paths: Record<string, Record<string, Operation>>,
 *   components: Record<string, Record<string, Schema>> }}
 */
export const api = await (await fetch("/openapi.json")).json();

/** @param {Schema} [node] @returns {Schema} */
export function resolved(node = {}) {
  if (!node.$ref) return node;
  const [section, name] = node.$ref.split("/").slice(-2);
  return { ...api.components[section][name], ...node, $ref: undefined };
}

/** @param {Schema} schema */
export const isId = (schema) => schema.pattern?.startsWith("^[0-9a-f]{8}-");
/** @param {Schema} schema */
export const isSecret = (schema) => schema.pattern?.endsWith("{43,128}$");

/** @param {number | undefined} least @param {number | undefined} most @param {string} unit */
function bounds(least, most, unit) {
  if (most === undefined) return least ? ", not empty" : "";
  return `, ${least ? `${least} to` : "up to"} ${most} ${unit}`;
}

/** @param {Schema} [given] @returns {string} */
export function typeOf(given) {
  const schema = resolved(given);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.enum || "const" in schema)
    return (schema.enum ?? [schema.const]).map((each) => JSON.stringify(each)).join(" | ");
  if (schema.type === "array")
    return `list of ${typeOf(schema.items)}${bounds(schema.minItems, schema.maxItems, "items")}`;
  if (isId(schema)) return "UUID in lower case";
  if (isSecret(schema)) return "secret";
  if ((schema.maximum ?? Infinity) < 1e15) return `${schema.type}, ${schema.minimum} to ${schema.maximum}`;
  if (schema.minimum !== undefined) return `${schema.type}, from ${schema.minimum}`;
  return (schema.type ?? "any") + bounds(schema.minLength, schema.maxLength, "characters");
}

/**
 * Its own pattern, or those of its items and alternatives.
 * @param {Schema} given @returns {string[]}
 */
export function patternsOf(given) {
  const { pattern, items, anyOf = [] } = resolved(given);
  return [pattern ?? [], [items ?? [], anyOf].flat().flatMap(patternsOf)].flat();
}
