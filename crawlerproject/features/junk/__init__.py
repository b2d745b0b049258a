"""Find the URLs that only breed more of their kind, and skip them on evidence. See docs/junk.md.

The counts behind a rule are in the frontier. What pages showed is only in a worker's memory: after a restart
they look new again, so the mistake is always to fetch more.
"""
