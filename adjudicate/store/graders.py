from adjudicate.store.connection import Queries


class Graders(Queries):
    pass
