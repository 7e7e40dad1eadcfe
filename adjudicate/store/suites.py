from adjudicate.store.connection import Queries


class Suites(Queries):
    pass
