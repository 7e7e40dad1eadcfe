from adjudicate.store.connection import Queries


class Marks(Queries):
    pass
