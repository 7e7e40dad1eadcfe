"""Print what the steps make of an empty store. `make schema` keeps that as store/schema.sql."""

from sqlite_utils import Database

from adjudicate.store.migrations import migrations


def schema() -> str:
    db = Database(memory=True)
    db.conn.create_function("advance", 1, int)
    migrations.apply(db)
    db.execute("UPDATE _sqlite_migrations SET applied_at = ''")
    _begin, *statements, _commit = db.conn.iterdump()
    notice = "-- A new store. Written by `make schema`: add a migration, and leave this alone.\n"
    return notice + "\n\n".join(statements)


if __name__ == "__main__":
    print(schema())
