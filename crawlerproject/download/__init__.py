"""The libcurl download handler."""
