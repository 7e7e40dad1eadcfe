"""Everything that a user can do. The command line, the app and the Python API all come here.

A method imports what it needs when it is called, so that opening the app loads none of the rest.
"""
