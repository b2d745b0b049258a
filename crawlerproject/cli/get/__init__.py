"""`crawler get`: print the text of a few pages."""
