"""Resolve links as browsers do, and tell when two URLs are the same."""
