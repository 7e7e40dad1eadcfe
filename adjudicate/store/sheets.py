from adjudicate.store.connection import Queries


class Sheets(Queries):
    pass
