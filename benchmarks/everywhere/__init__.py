"""Each interface does the same work as a generator, which yields a feature's name once it is done.

What precedes a bare `yield` is preparation, and is not timed.
"""
