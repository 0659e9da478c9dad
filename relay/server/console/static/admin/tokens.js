import { auditAction, inTenant, named, rowAction } from "./context.js";
import { pagedTable } from "./lists.js";
import { revoke } from "./revoke.js";
import { admin } from "./state.js";
import { action, copyable, dialog, field, typed } from "../lib/dialogs.js";
import { badge, h, text, time } from "../lib/dom.js";

/** @param {string} token */
export const showToken = (token) =>
  dialog({
    title: "Keep this token",
    body: [h("p", {}, "It is shown only now. The relay keeps only its hash."), copyable("Token", token)],
  });

async function create() {
  const options = admin.tenants.map(({ tenant_id, name }) =>
    h("option", { value: tenant_id, selected: tenant_id === admin.tenantId }, `Tenant: ${name}`),
  );
  const body = [
    field("Name", "name", { required: true, maxlength: 80 }),
    admin.operator &&
      field(
        "Reach",
        "tenant",
        {},
        "select",
        options,
        h("option", { value: "" }, "Operator: the whole relay"),
      ),
  ];
  /** @param {FormData} form */
  const submit = (form) =>
    admin.api.post("/tokens", {
      name: typed(form, "name").trim(),
      tenant_id: typed(form, "tenant") || undefined,
    });
  const made = await dialog({ title: "New token", body, confirm: "Create", submit });
  if (made) await showToken(made.token);
  await admin.show();
}

export async function tokens() {
  return [
    h("div.row", {}, action("New token", create, "end")),
    await pagedTable("Tokens", "tokens", (each) => each.token_id, "No token has been issued.", {
      Token: (token) => [named(token.name, token.token_id), token.revoked_at && badge("revoked")],
      ...("Tenant" in inTenant() && {
        Reach: (token) => (token.tenant_id ? text(token.tenant_name) : badge("operator", "accent")),
      }),
      Created: (token) => time(token.created_at),
      Actions: (token) => [
        auditAction(token.name, token.token_id),
        rowAction(token.revoked_at ? "What it made" : "Revoke", token.name, () => revoke(token)),
      ],
    }),
  ];
}
