from sqlite_utils import Database


def m002_samples(db: Database) -> None:
    pass
