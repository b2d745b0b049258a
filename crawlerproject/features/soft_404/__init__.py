"""Pages that stand for "not found" and have a success status. See docs/soft-404s.md."""
