"""Save, map or turn a site into text."""
