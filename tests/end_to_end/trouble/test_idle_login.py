"""A session that the site ignores from the start is pointed out."""

import pytest

from tests.support.site import page

HINT = "may have ignored your login"


@pytest.mark.parametrize(("agent", "is_ignored"), [("crawler", True), ("firefox", False)])
def test_a_session_that_is_tied_to_another_browser_is_named(serve, crawl, tmp_path, agent, is_ignored):
    def home(hit):
        is_member = "sid=" in hit.headers.get("Cookie", "") and "Firefox" in hit.headers["User-Agent"]
        return page("/news", "/login", *["/logout"] * is_member)

    form = page(title="Log in") + "<form method=post><input type=password name=p></form>"
    site = serve({"/": home, "/news": page(title="News"), "/login": form})
    (cookies := tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tk3j4h5g6f7d8s9a0\n")
    assert (HINT in crawl(site.url(), cookies=cookies, user_agent=agent).stdout) == is_ignored
    assert HINT not in crawl(site.url(), overwrite="remove").stdout
