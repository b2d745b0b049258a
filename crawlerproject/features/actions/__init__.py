"""With a login, keep links from acting, and lose no page for it. See docs/actions.md."""
