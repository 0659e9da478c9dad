"""What every feature's tables share."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, MetaData, Uuid, false, text

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "ck": "%(table_name)s_%(constraint_name)s",
    }
)


def reference(name: str, target: str, *, primary_key: bool = False, nullable: bool = False) -> Column[str]:
    return Column(name, Uuid(as_uuid=False), ForeignKey(target), primary_key=primary_key, nullable=nullable)


def created(name: str = "created_at") -> Column[int]:
    """Times are Unix milliseconds from `relay_now()`, the one clock that the relay reads."""
    return Column(name, BigInteger, nullable=False, server_default=text("relay_now()"))


def counter(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False, server_default="0")


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())
