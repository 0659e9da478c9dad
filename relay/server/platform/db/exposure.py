"""Finding the other roles that can get at the relay's tables, and the SQL that shuts them out."""

from dataclasses import dataclass

from relay.server.platform.db.sql import Db, Row, Sql

# The schema may also hold another application's tables, whose grants are its own affair.
_OURS = """
    ours AS (
        SELECT oid, relname, relowner, relacl FROM pg_class
        WHERE relnamespace = to_regnamespace(quote_ident(current_schema())) AND relname = ANY (:tables)
    )
"""
_GRANTEE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END"
_US = "to_regrole(quote_ident(current_user))"
_GRANTS = Sql(f"""
    WITH {_OURS}
    SELECT DISTINCT {_GRANTEE} AS role,
        format('%I.%I', current_schema(), relname) AS name
    FROM ours, LATERAL (
        SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = ours.oid
    ) given (acl), aclexplode(acl)
    WHERE grantee NOT IN (relowner, {_US}) ORDER BY 2, 1
""")
_DEFAULTS = Sql(f"""
    SELECT DISTINCT {_GRANTEE} AS role, format(
        'ALTER DEFAULT PRIVILEGES FOR ROLE %I%s REVOKE ALL ON TABLES FROM %s;', current_user,
        CASE WHEN defaclnamespace <> 0 THEN ' IN SCHEMA ' || quote_ident(current_schema()) END, {_GRANTEE}
    ) AS remedy
    FROM pg_default_acl, aclexplode(defaclacl)
    WHERE defaclrole = {_US} AND defaclobjtype = 'r' AND grantee <> defaclrole
        AND defaclnamespace IN (0, to_regnamespace(quote_ident(current_schema())))
    ORDER BY 1, 2
""")
# Whoever has such a role at second hand loses it with the role's own members.
# From Postgres 16, a REVOKE that names no grantor leaves in place what another role granted.
_MEMBERS = Sql(f"""
    WITH {_OURS}
    SELECT DISTINCT quote_ident(rolname) AS role, rolcreaterole OR rolbypassrls AS administers,
        format(
            'REVOKE %s FROM %I%s;', CAST(roleid AS regrole), rolname,
            CASE WHEN CAST(current_setting('server_version_num') AS int) >= 160000
                THEN ' GRANTED BY ' || CAST(grantor AS regrole) END
        ) AS remedy
    FROM pg_auth_members JOIN pg_roles ON pg_roles.oid = member
    WHERE NOT rolsuper AND member <> {_US} AND EXISTS (
        SELECT FROM ours WHERE member <> relowner
            AND roleid IN (relowner, {_US}, to_regrole('pg_read_all_data'), to_regrole('pg_write_all_data'))
    )
    ORDER BY 1, 3
""")


@dataclass(frozen=True)
class Opening:
    roles: list[str]
    remedy: list[str]


@dataclass(frozen=True)
class Exposure:
    now: Opening
    """Roles with rights on the tables."""
    later: Opening
    """Roles that are given rights on each new table."""
    administrators: Opening
    """Roles that can read them as a provider's own administrators do. Superusers are left out."""


async def find(db: Db, tables: list[str]) -> Exposure:
    grants, members = await _GRANTS.rows(db, tables=tables), await _MEMBERS.rows(db, tables=tables)
    now = _opening([member for member in members if not member["administers"]])
    if grants:
        roles, names = (sorted({grant[part] for grant in grants}) for part in ("role", "name"))
        revoke = f"REVOKE ALL ON {', '.join(names)} FROM {', '.join(roles)} CASCADE;"
        now = Opening(sorted({*roles, *now.roles}), [revoke, *now.remedy])
    administrators = _opening([member for member in members if member["administers"]])
    return Exposure(now, _opening(await _DEFAULTS.rows(db)), administrators)


def _opening(rows: list[Row]) -> Opening:
    return Opening(sorted({row["role"] for row in rows}), [row["remedy"] for row in rows])
