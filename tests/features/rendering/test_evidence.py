"""Which pages get the browser, on sites whose samples are made up."""

import random

import pytest

from crawlerproject.core.model.links import Need, ScriptSigns
from crawlerproject.features.rendering.evidence import (
    Choice,
    Evidence,
    PassedPage,
    Sample,
    is_ending,
    is_large,
    is_spot_check,
    template_of,
)

MENU = list(range(-40, 0))


def signs(*hooks, layout=(), need=Need.POSSIBLE):
    return ScriptSigns(need, 1, layout, hooks, (), False)


def rendered_of(pages, seed=0):
    """The numbers of the pages that a whole crawl renders. Each page is its signs and its sample."""
    evidence, dice, rendered, passed = Evidence(), random.Random(seed), [], []

    def render(number):
        rendered.append(number)
        evidence.learn(*pages[number])

    count = 0
    for number, (page, _) in enumerate(pages):
        if evidence.choose(page) != Choice.PASS_OVER or is_spot_check(count := count + 1):
            render(number)
        else:
            passed.append(PassedPage(template_of(page), number))
    while again := evidence.owed(passed, dice) or evidence.audit(passed, dice):
        for page in again:
            passed.remove(page)
            render(page.key)
    return set(rendered)


def test_scripts_that_add_nothing_lose_the_browser_at_once():
    assert len(rendered_of([(signs(need=Need.UNLIKELY), Sample())] * 15)) == 2
    assert len(rendered_of([(signs(), Sample())] * 1000)) <= 10


def test_a_menu_is_no_gain():
    assert len(rendered_of([(signs(), Sample(MENU))] * 1000)) <= 15


def test_a_word_that_some_pages_get_is_no_gain():
    pages = [(signs(), Sample([*MENU, *[1] * (number % 3 == 0)])) for number in range(1000)]
    assert len(rendered_of(pages)) <= 20


def test_pages_with_something_of_their_own_keep_it():
    assert len(rendered_of([(signs(), Sample([number, *MENU])) for number in range(3000)])) == 3000


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(
    ("gaining", "holds_back"),
    [(range(30, 100), False), (range(0, 100, 12), False), (range(9, 100, 10), True), (range(70, 100), True)],
)
def test_where_only_some_pages_gain_all_those_are_rendered(gaining, holds_back, seed):
    pages = [(signs(), Sample([number] * (number in gaining), holds_back)) for number in range(100)]
    assert rendered_of(pages, seed) >= set(gaining)


def test_one_gain_does_not_keep_the_browser_for_ever():
    assert 50 <= len(rendered_of([(signs(), Sample([1] * (number == 0))) for number in range(1000)])) < 70


def test_a_gain_that_took_many_samples_brings_back_all_of_a_small_site():
    gaining = (25, 150, 290)
    pages = [(signs(), Sample([number] * (number in gaining), True)) for number in range(300)]
    assert rendered_of(pages) >= set(gaining)


def test_each_template_has_its_own_evidence():
    articles = [(signs("div.article"), Sample(MENU))] * 100
    products = [(signs("div.product", "empty more"), Sample([number, *MENU])) for number in range(40)]
    rendered = rendered_of(articles + products + articles)
    assert rendered >= set(range(100, 140)) and len(rendered) <= 55


def test_known_hooks_in_a_new_mix_need_no_sample():
    evidence = Evidence()
    for hooks in ("ab", "cd"):
        evidence.learn(signs(*hooks), Sample())
    assert [evidence.choose(signs(*hooks)) for hooks in ("ac", "ae")] == [Choice.PASS_OVER, Choice.SAMPLE]


def test_a_manual_with_many_layouts_and_one_page_that_gains_has_few_samples():
    pages = [(signs(layout=[f"div.{number % 70}"]), Sample()) for number in range(700)]
    assert len(rendered_of([(signs("empty sponsors"), Sample([1])), *pages])) <= 15


def test_pages_that_gain_and_never_share_a_layout_are_all_rendered_and_the_record_stays_small():
    pages = [(signs("empty more", layout=[f"div.{n}"]), Sample([n] * (n % 3 == 0))) for n in range(2500)]
    evidence = Evidence()
    for page in pages:
        assert evidence.choose(page[0]) != Choice.PASS_OVER
        evidence.learn(*page)
    assert len(repr(evidence)) < 30_000


def test_pages_wait_only_for_a_sample_that_is_the_first_with_their_hooks():
    evidence, article, product = Evidence(), signs("a"), signs("a", "empty reviews")
    assert [evidence.choose(page, [article]) for page in (article, product)] == [Choice.WAIT, Choice.SAMPLE]
    evidence.learn(article, Sample())
    assert evidence.choose(article) == Choice.SAMPLE
    assert evidence.choose(article, [article]) == Choice.PASS_OVER
    assert evidence.choose(product, [article, product]) == Choice.WAIT


def test_a_template_that_gains_gets_more_tabs_as_its_gains_hold():
    evidence, page, most = Evidence(), signs("a"), []
    for number in range(5):
        evidence.learn(page, Sample([number]))
        most.append(sum(evidence.choose(page, [page] * count) != Choice.WAIT for count in range(8)))
    assert most == [1, 2, 3, 4, 8]


def test_a_large_page_is_a_sample_only_for_a_hook_that_its_scripts_name():
    evidence = Evidence()
    assert evidence.choose(signs("a"), is_large=True) == Choice.SAMPLE
    assert evidence.choose(signs("a", "other"), [signs("a")], is_large=True) == Choice.WAIT
    evidence.learn(signs("a"), Sample())
    choices = [
        evidence.choose(page, is_large=True, is_named=lambda hook: hook == "named")
        for page in (signs("a", layout=["new"]), signs("a", "other"), signs("a", "named"))
    ]
    assert choices == [Choice.PASS_OVER, Choice.PASS_OVER, Choice.SAMPLE]


def test_large_is_measured_against_the_other_pages_and_an_audit_prefers_those():
    assert is_large(300_000, [20_000, 30_000, 300_000]) and not is_large(300_000, [250_000, 300_000])
    large, small = PassedPage("t", "large", True), PassedPage("t", "small")
    assert Evidence().audit([large] * 20 + [small], random.Random()) == [small]
    assert Evidence().audit([large], random.Random()) == [large]


def test_an_audit_that_began_before_the_end_is_repeated_only_if_many_pages_came_after_it():
    assert is_ending(400, 100) and not is_ending(400, 200) and not is_ending(40, 0)
    evidence, passed = Evidence(), [PassedPage("t", str(number)) for number in range(1000)]
    sizes = [bool(evidence.audit(passed[:count], random.Random())) for count in (400, 500, 1000, 1000)]
    assert sizes == [True, False, True, False]
