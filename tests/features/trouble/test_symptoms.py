"""Which results may be the host's doing, and which are refused although the host works."""

from types import SimpleNamespace

import pytest

from crawlerproject.core.model.entry import Flag
from crawlerproject.core.model.reasons import code_of
from crawlerproject.core.model.result import Result
from crawlerproject.features.trouble.page_kinds import PageKinds
from crawlerproject.features.trouble.symptoms import (
    Kind,
    fails_as_before,
    refusal,
    symptom_of_failure,
    symptom_of_response,
)
from tests.support.responses import entry, exchange
from tests.support.site import Reply, page, redirect
from tests.support.troubled_site import LOGIN_FORM, TROUBLES, article

STORED = Result(
    200, "text/html", len(article(1)), True, "Article 1", None, None, None, "D", 0, 0, None, True, None
)


def sent(trouble, path):
    return TROUBLES[trouble][0](SimpleNamespace(path=path))


@pytest.mark.parametrize(
    ("reason", "as_visitor", "logged_in"),
    [
        ("http_error: 502 Bad Gateway", "host_down", "host_down"),
        ("http_error: 521", "host_down", "host_down"),
        ("http_error: 408 Request Timeout", "host_down", "host_down"),
        ("connection: refused", "host_down", "host_down"),
        ("connection: reset by peer", "host_down", "host_down"),
        ("truncated: 11 of 900 bytes", "host_down", "host_down"),
        ("robots_unreachable: timeout: no response", "host_down", "host_down"),
        ("http_error: 429 Too Many Requests", "blocked", "blocked"),
        ("http_error: 403 Forbidden", "blocked", "blocked"),
        ("http_error: 401 Unauthorized", "blocked", "logged_out"),
        ("http_error: 404 Not Found", None, None),
        ("too_large", None, None),
        ("robots", None, None),
    ],
)
def test_what_a_failure_may_stand_for(reason, as_visitor, logged_in):
    symptoms = [symptom_of_failure(reason, None, is_logged_in=state) for state in (False, True)]
    assert [symptom and code_of(symptom.reason) for symptom in symptoms] == [as_visitor, logged_in]


def test_a_challenge_header_makes_an_error_a_block():
    response = exchange("/a", Reply(status=503, headers={"CF-Mitigated": "challenge"}))
    assert symptom_of_failure("http_error: 503", response, is_logged_in=False).kind is Kind.CHALLENGE


@pytest.mark.parametrize(
    ("trouble", "alone", "repeated", "in_a_refresh"),
    [
        ("challenge", Kind.CHALLENGE, Kind.CHALLENGE, Kind.CHALLENGE),
        ("login page", Kind.LOGIN, Kind.LOGIN, Kind.LOGIN),
        ("login redirect", Kind.LOGIN, Kind.LOGIN, Kind.LOGIN),
        ("unknown page", None, Kind.REPETITION, Kind.REPLACEMENT),
        ("unknown redirect", None, Kind.REPETITION, Kind.REPLACEMENT),
    ],
)
def test_how_each_wall_shows(seen, trouble, alone, repeated, in_a_refresh):
    wall, before = (seen(path, sent(trouble, path)) for path in ("/a/2.html", "/a/1.html"))
    cases = [(None, seen("/a/1.html", article(1))), (None, before), (STORED, None)]
    symptoms = [symptom_of_response(wall, *case, is_logged_in=False) for case in cases]
    assert [symptom and symptom.kind for symptom in symptoms] == [alone, repeated, in_a_refresh]


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("/login", LOGIN_FORM),
        ("/join", "<title>Join</title><form><input type=password><input type=password></form>"),
        ("/a", article(2) + '<form><input type="password"></form>'),
        ("/a", article(2).replace("Article 2", "Just a moment of quiet")),
        ("/a", page("/fix/4", title="Are you a robot?", text="What to do if a site asks you this.")),
        ("/a", redirect("/b?next=/login")),
        ("/a", page()),
    ],
)
def test_real_pages_are_no_symptom(seen, path, reply):
    assert symptom_of_response(seen(path, reply), None, seen("/z", page()), is_logged_in=True) is None


@pytest.mark.parametrize(
    ("reply", "previous", "is_shared", "reason"),
    [
        (sent("challenge", "/a"), None, False, "blocked"),
        (LOGIN_FORM, STORED, False, "logged_out"),
        (redirect("/login"), STORED, False, "logged_out"),
        (redirect("/login"), None, False, None),
        (page(title="Members only"), STORED, True, "blocked"),
        (article(500), STORED, False, None),
        (redirect("/new", 301), STORED, True, None),
    ],
)
def test_what_is_refused_although_the_host_works(seen, reply, previous, is_shared, reason):
    response = seen("/a", reply)
    symptom = symptom_of_response(response, previous, None, is_logged_in=True)
    refused = refusal(
        entry("/a"), response, symptom, previous, PageKinds(), is_logged_in=True, is_shared=is_shared
    )
    assert (refused and code_of(refused)) == reason


@pytest.mark.parametrize(("hops", "is_logged_in"), [(1, True), (0, True), (1, False)])
def test_a_start_url_that_leads_to_the_login_fails_only_with_a_login(seen, hops, is_logged_in):
    start, form = entry("/login", flags=Flag.START, hops=hops), seen("/login", LOGIN_FORM)
    refused = refusal(start, form, None, None, PageKinds(), is_logged_in=is_logged_in, is_shared=False)
    assert bool(refused) == bool(hops and is_logged_in)


def test_only_the_same_error_as_in_an_earlier_run_is_the_urls_own():
    response = exchange("/a", Reply(status=500))
    earlier = [STORED._replace(status=500), STORED._replace(status=503), STORED, None]
    assert [fails_as_before(response, result) for result in earlier] == [True, False, False, False]
