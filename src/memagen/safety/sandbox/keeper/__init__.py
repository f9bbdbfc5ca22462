"""A small process that stands between Memagen and each command, and clears up after it.

It holds one end of a pipe whose other end only Memagen has, so it notices even a `kill -9`. It starts
for every command, and therefore uses the standard library alone and imports little of that.
"""
