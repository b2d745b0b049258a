"""Which of Scrapy's tests are run, and why those that fail do."""

import re

SUITES = {
    "handler": ["tests/test_downloader_handler_aiohttp.py"],
    "retry": [
        f"tests/test_downloadermiddleware_retry.py::{name}" for name in ("TestRetry", "TestMaxRetryTimes")
    ],
    "robots": ["tests/test_downloadermiddleware_robotstxt.py::TestRobotsTxtMiddleware"],
    "scheduler": [f"tests/test_scheduler.py::TestScheduler{name}" for name in ("InMemory", "OnDisk")],
    "crawl": [
        f"tests/test_{name}.py"
        for name in (
            "crawl",
            "closespider",
            "downloaderslotssettings",
            "pipeline_crawl",
            "request_attribute_binding",
            "request_cb_kwargs",
            "request_left",
            "signals",
            "spider_start",
            "spidermiddleware_output_chain",
        )
    ],
}

# By suite, a pattern for the test's name and the cause. "Listed" means in docs/reuse.md.
_EXPLANATIONS = {
    "handler": {
        r"test_download_with_maxsize$": "wording of the exception",
        r"test_download_warnsize_with_request_maxsize": "the warning also comes below a request's own limit",
        r"test_request_header_non_utf8": "the bytes are sent as given, which aiohttp cannot do",
        r"test_no_keepalive|test_connection_limit": "listed: libcurl keeps its own pool",
        r"test_response_header_name_case": "listed: names are in title case",
        r"hangs_partial_response|test_body_file_maxsize": "listed: a failed download leaves nothing",
        r"test_tls_logging": "listed: no verbose TLS log",
        r"test_keylog": "listed: SSLKEYLOGFILE is read when the process starts",
    },
    "robots": {
        r"test_robotstxt_\w*error": "listed: requests fail if robots.txt cannot be fetched",
        r"test_robotstxt_(user_agent_setting|local_file)": "private name: process_request_2",
        r"test_robotstxt_process_exception": "ours needs no process_exception",
        r"test_robotstxt_download_handler": "listed: robots.txt goes through the scheme's handler",
    },
    "scheduler": {r"test_active_json": "listed: JOBDIR holds no requests"},
    "crawl": {
        r"test_cross_domain_redirect": "the frontier paces it, in a slot of its own",
    },
}


def explanation_of(suite: str, test: str) -> str | None:
    causes = _EXPLANATIONS.get(suite, {})
    return next((cause for pattern, cause in causes.items() if re.search(pattern, test)), None)
