from sqlite_utils import Database


def m002_issues(db: Database) -> None:
    pass
