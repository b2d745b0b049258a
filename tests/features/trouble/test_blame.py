"""Whether a failure is its URL's or its host's."""

import pytest

from crawlerproject.features.trouble import blame
from crawlerproject.features.trouble.blame import Failure, Streak
from crawlerproject.features.trouble.known_good import GoodUrl
from crawlerproject.features.trouble.symptoms import Kind, guess, symptom_of_failure
from tests.support.responses import HOST, ORIGIN, entry
from tests.support.site import page, redirect

FOLDER = f"{HOST}/a/"


def failure(path="/a/1", reason="http_error: 403 Forbidden", *, is_file=False, time=100, **fields):
    symptom = symptom_of_failure(reason, None, is_logged_in=False)
    return Failure(entry(path, is_file=is_file), symptom, FOLDER, time, **fields)


def streak_of(*failures):
    streak = Streak()
    for one in failures:
        streak.add(one, has_host_worked=True)
    return streak


@pytest.mark.parametrize(
    ("path", "started", "is_page", "page_is_blamed", "file_is_blamed"),
    [
        ("/a/2", 101, True, True, True),
        ("/a/deeper/2", 101, True, True, True),
        ("/a/2.png", 101, False, False, True),
        ("/b/2", 101, True, False, False),
        ("/a/2", 99, True, False, False),
    ],
)
def test_only_a_later_success_nearby_blames_the_url(path, started, is_page, page_is_blamed, file_is_blamed):
    streak = streak_of(failure(), failure("/a/1.png", is_file=True))
    streak.on_success(entry(path), started, 102, is_page=is_page)
    assert [one.is_hosts_fault is False for one in streak.failures] == [page_is_blamed, file_is_blamed]


def test_a_closed_folder_gets_fewer_and_fewer_health_checks():
    streak, checks = Streak(), []
    for number in range(1, 201):
        streak.add(failure(f"/a/{number}"), has_host_worked=True)
        if streak.needs_health_check:
            checks.append(number)
            streak.on_check_passed(FOLDER, list(streak.failures), 101)
    assert checks == [4, 12, 28, 60, 124, 188]


def test_tries_of_one_url_are_no_streak():
    assert not streak_of(*(failure() for _ in range(9))).needs_health_check


def test_a_passed_check_decides_only_what_came_before_it_in_its_folder():
    before, elsewhere, after = failure(), failure("/b/1"), failure("/a/2")
    elsewhere.folder = f"{HOST}/b/"
    streak_of(before, elsewhere, after).on_check_passed(FOLDER, [before, elsewhere], 101)
    assert [one.is_hosts_fault for one in (before, elsewhere, after)] == [False, None, None]


def test_a_failed_check_blames_the_host_for_all_that_is_open():
    streak = streak_of(failure(is_hosts_fault=False), failure("/a/2"))
    streak.limit = 32
    streak.on_check_failed()
    assert [one.is_hosts_fault for one in streak.failures] == [False, True]
    assert streak.limit == blame.FIRST_STREAK


@pytest.mark.parametrize(
    ("one", "others", "now", "is_requested_again"),
    [
        (failure(), [], 100.5, False),
        (failure(), [], 102, True),
        (failure(), [failure("/a/2")], 100.5, True),
        (failure(is_first_try=False), [], 102, False),
        (failure(is_last_try=False), [], 102, False),
        (failure(reason="http_error: 500"), [], 102, False),
        (failure(reason="http_error: 521"), [], 102, True),
    ],
)
def test_trouble_may_have_ended_before_the_success(one, others, now, is_requested_again):
    streak_of(one, *others).on_success(entry("/a/9"), 100.2, now, is_page=True)
    assert blame.trouble_may_have_ended(one, now) == is_requested_again


@pytest.mark.parametrize(
    ("last", "succeeded_at", "is_urls_fault"),
    [("http_error: 500", 101, True), ("http_error: 500", 99, False), ("http_error: 521", 101, False)],
)
def test_a_url_that_fails_alike_around_a_success_is_to_blame(last, succeeded_at, is_urls_fault):
    tries = failure(reason="http_error: 500"), failure(reason=last, time=110)
    assert blame.failed_around_a_success(*tries, succeeded_at) == is_urls_fault


def test_the_wait_for_other_requests_ends_soon_on_an_idle_host_and_at_last_on_a_busy_one():
    refused, silent = failure(), failure(reason="timeout: no response")
    assert blame.waits_until(refused, 100, delay=1, timeout=30) == pytest.approx(101.2)
    assert blame.waits_until(refused, 500, delay=1, timeout=30) == 107
    assert blame.waits_until(silent, 500, delay=1, timeout=30) == 137


def test_a_retry_or_a_look_alike_is_not_worth_a_check(seen):
    alike = Failure(entry("/a"), guess(Kind.REPETITION, seen("/a", page())), FOLDER, 100)
    failures = [failure(), failure(is_last_try=False), failure(is_hosts_fault=True), alike]
    assert list(map(blame.is_worth_a_check, failures)) == [True, False, False, False]


def test_a_url_that_always_looked_like_the_wall_is_no_health_check(seen):
    wall = page(title="Sorry")
    good = [
        GoodUrl(f"{ORIGIN}/sorry", True, "Sorry", len(wall)),
        GoodUrl(f"{ORIGIN}/a", True, "Before", 5000),
        GoodUrl(f"{ORIGIN}/b", True, "Other", 5000),
    ]
    for reply in (wall, redirect("/sorry?from=a")):
        one = Failure(entry("/a"), guess(Kind.REPLACEMENT, seen("/a", reply)), FOLDER, 100)
        assert blame.telling_urls(one, good) == good[2:]
    assert blame.telling_urls(failure(), good) == good


def test_the_same_page_at_another_time_or_with_longer_links_is_no_control(seen):
    def missing(time, link):
        return f'<title>Marble</title><a href="{link}">Home</a><p>There is no such page here.<p>4 May, {time}'

    now = seen("/b", missing("10:01", "/"))
    failure = Failure(entry("/b"), guess(Kind.REPETITION, now), FOLDER, 100)
    for body in (missing("10:00", "/"), missing("10:01", "/?" + "filter=on&" * 90)):
        earlier = seen("/a", body)
        good = GoodUrl(earlier.url, True, earlier.title, earlier.size, earlier.word_count, earlier.signature)
        assert blame.telling_urls(failure, [good]) == []
