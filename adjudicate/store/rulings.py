from adjudicate.store.connection import Queries


class Rulings(Queries):
    pass
