from sqlite_utils import Database


def m002_graders(db: Database) -> None:
    pass
