from adjudicate.store.connection import Queries


class Matching(Queries):
    pass
