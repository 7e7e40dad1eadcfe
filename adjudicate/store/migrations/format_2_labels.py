from sqlite_utils import Database


def m002_labels(db: Database) -> None:
    pass
