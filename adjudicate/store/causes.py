from adjudicate.store.connection import Queries


class Causes(Queries):
    pass
