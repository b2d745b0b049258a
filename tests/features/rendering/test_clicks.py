"""Which controls are clicked, on pages that are made up, and which POSTs a click may send."""

import json

import pytest

from crawlerproject.features.rendering.browser.messages import PageRequest
from crawlerproject.features.rendering.browser.view import Control, Sight
from crawlerproject.features.rendering.exploring.memory import ControlMemory, brought_by
from crawlerproject.features.rendering.exploring.plan import ClickPlan, Effect, effect_of, in_crowd
from crawlerproject.features.rendering.exploring.posts import post_kind
from crawlerproject.features.rendering.exploring.trials import difference


def explore(draw, state):
    """`draw` gives a state's texts, and its controls with the state that each leads to."""
    plan, seen, clicks = ClickPlan(), set(draw(state)[0]), 0
    while clicks < 1000:
        controls = {one._replace(id=1000 * clicks + n): to for n, (one, to) in enumerate(draw(state)[1])}
        plan.see(list(controls))
        if (control := plan.next_addition() or plan.next_change()) is None:
            break
        before, state, clicks = hash(state), controls[control], clicks + 1
        new = set(draw(state)[0]) - seen
        seen |= new
        sight = Sight(len(new), sum(not text.isdigit() for text in new), state=hash(state))
        plan.record(control, effect_of(sight, before, has_destination=False), hash(state))
    return seen, clicks


def test_a_click_that_leads_to_a_known_url_counts_only_if_it_brings_content():
    count, text = Sight(items=1, sample="7 ms", state=1), Sight(items=1, unlike=1, sample="A row", state=1)
    sights = (one._replace(wants_to_leave=True) for one in (count, Sight(state=1), text))
    effects = [effect_of(sight, 0, has_destination=False) for sight in sights]
    assert effects == [Effect.NOTHING, Effect.NOTHING, Effect.CONTENT]


def pager(style, number, last, bar=1):
    steps = {
        "numbers": [n for n in range(last) if abs(n - number) < 2 or n in (0, last - 1)],
        "arrows": [],
        "first numbers": [0, 1, 2],
    }[style]
    buttons = [("‹", number - 1), *((str(n), n) for n in steps), ("›", number + 1)]
    buttons = buttons[1:-1] if style == "numbers" else buttons
    return [(Control(0, "pager", label, bar=bar), to) for label, to in buttons if 0 <= to < last]


@pytest.mark.parametrize("bar", [0, 1])
@pytest.mark.parametrize("style", ["numbers", "arrows", "first numbers"])
def test_a_pager_is_followed_to_its_end(style, bar):
    seen, clicks = explore(lambda number: ([f"page {number}"], pager(style, number, 30, bar)), 0)
    assert len(seen) == 30 and clicks < 70


def test_a_pager_is_first_walked_by_the_control_after_its_numbers():
    plan = ClickPlan()
    plan.see([one._replace(id=index) for index, (one, _) in enumerate(pager("first numbers", 1, 9))])
    assert plan.next_change().label == "›"


def test_each_tab_has_its_own_pager():
    def draw(state):
        tab, number = state
        tabs = [(Control(0, "tab", name, bar=9, is_declared=True), (name, 0)) for name in "abc"]
        return [f"{tab} {number}"], tabs + [(one, (tab, to)) for one, to in pager("arrows", number, 5)]

    assert len(explore(draw, ("a", 0))[0]) == 15


def test_a_kind_that_brings_nothing_is_left_and_costs_its_neighbour_nothing():
    def draw(count):
        likes = [(Control(0, "button", "♥", f"row {n}"), count) for n in range(10 * count)]
        return [f"row {count}"], [*likes, (Control(0, "button", "más"), min(count + 1, 20))]

    seen, clicks = explore(draw, 1)
    assert len(seen) == 20 and clicks < 30


def test_a_counter_is_not_clicked_for_ever():
    assert explore(lambda count: ([str(count)], [(Control(0, "button", "+"), count + 1)]), 0)[1] <= 12


def test_a_counter_whose_row_shows_its_number_is_not_clicked_for_ever():
    plan, clicks = ClickPlan(), 0
    plan.see([Control(1, "button", "+", "0 in the basket +")])
    while clicks < 100 and (control := plan.next_addition() or plan.next_change()):
        clicks += 1
        plan.record(control, Effect.NUMBERS, clicks)
        plan.see([Control(1, "button", "+", f"{clicks} in the basket +")])
    assert clicks == 12


def test_folds_are_opened_once_each():
    def draw(opened):
        folds = [(Control(0, "h3", name, name), None if opened == name else name) for name in "abcdefghij"]
        return [f"answer {opened}"], folds

    seen, clicks = explore(draw, None)
    assert len(seen) == 11 and clicks < 20


def test_the_switches_of_an_application_do_not_give_each_other_new_clicks():
    plan, clicks = ClickPlan(), 0
    bars = [
        Control(10 * bar + n, f"bar {bar}", name, bar=bar)
        for bar in range(1, 21)
        for n, name in enumerate("abc")
    ]
    plan.see(bars)
    while clicks < 2000 and (control := plan.next_addition() or plan.next_change()):
        clicks += 1
        plan.record(control, Effect.REVEALED if control.label == "a" else Effect.NOTHING, 0)
        plan.see(bars)
    assert plan.is_crowded and clicks < 3 * len(bars)


def test_on_a_crowded_page_each_tab_still_has_its_own_pager():
    def draw(state):
        tab, number = state
        tools = [(Control(0, f"tool {name}", name), state) for name in "abcdefghijklmnopqrstuvwxyzäöü"]
        tabs = [(Control(0, "tab", name, bar=9, is_declared=True), (name, 0)) for name in "abcdef"]
        return [f"{tab} {number}"], tools + tabs + [
            (one, (tab, to)) for one, to in pager("arrows", number, 5)
        ]

    assert len(explore(draw, ("a", 0))[0]) == 30


def test_a_tab_that_was_hidden_has_its_own_button_though_that_looks_like_another():
    plan, tabs = ClickPlan(), [Control(n, "tab", name, bar=1) for n, name in enumerate("ab", 1)]
    plan.see([*tabs, Control(3, "button", "More")])
    plan.record(plan.next_addition(), Effect.NOTHING, 0)
    plan.record(tabs[1], Effect.REVEALED, 1)
    plan.see([*tabs, Control(4, "button", "More")])
    assert plan.next_addition().id == 4


def test_in_a_crowd_only_what_has_weight_and_is_on_no_known_page_is_content():
    text = Sight(items=1, unlike=1, sample="A row", weight=5)
    sights = [text, text._replace(weight=0), text._replace(unlike=0), text._replace(wants_to_leave=True)]
    effects = [effect_of(in_crowd(one, has_destination=False), 0, has_destination=False) for one in sights]
    assert effects == [Effect.CONTENT, Effect.REVEALED, Effect.REVEALED, Effect.NOTHING]
    assert not in_crowd(text, has_destination=False, has_failed=True).items


def showing(control, text, asked=(), refused=frozenset()):
    sight = Sight(items=bool(text), unlike=bool(text), sample=text, digest=hash(text))
    requests = [PageRequest(url, "GET", {"Referer": "http://h/page"}, b"", "Fetch") for url in asked]
    return brought_by(control, sight, [], requests, refused)


def pages_clicked(control, brought, asked=lambda number: (), *, is_crowded=False):
    memory, clicked = ControlMemory(), []
    for number in range(20):
        if not (page := memory.page()).is_idle(control):
            page.record(control, showing(control, brought(number), asked(number), {"http://h/gone"}))
            clicked.append(number)
        page.close(is_crowded=is_crowded)
    return clicked


def test_a_control_that_is_idle_on_some_pages_is_only_tried_now_and_then():
    button, menu = Control(1, "button", "Copy"), Control(1, "button", "Menu", is_chrome=True)
    assert pages_clicked(button, lambda number: "") == [0, 1, 2, 3, 11, 19]
    assert pages_clicked(button, lambda number: "Copied!") == [0, 1, 2, 3, 4, 12]
    assert pages_clicked(menu, lambda number: "") == [0, 8, 16]
    assert pages_clicked(menu, lambda number: "/the/same/links " * 9) == [0, 1, 2, 10, 18]
    assert (
        len(pages_clicked(button, lambda number: "A long text on one page only. " * 2 * (number == 2))) == 20
    )


def test_in_a_crowd_a_control_keeps_its_clicks_only_for_what_each_page_has_of_its_own():
    def clicked(brought, asked=lambda number: ()):
        return pages_clicked(Control(1, "button", "Show"), brought, asked, is_crowded=True)

    every_page = list(range(20))
    assert clicked(lambda number: "") == [0, 8, 16]
    assert clicked(lambda number: "The same long help text on each page.") == [0, 1, 9, 17]
    assert clicked(lambda number: f"Text {number}") == every_page
    assert clicked(lambda number: f"Text {number}" * (number % 2 == 0)) == every_page
    assert clicked(lambda number: "", lambda number: [f"http://h/reviews/{number}"]) == every_page
    assert clicked(lambda number: "", lambda number: [f"http://h/page?at={number}", "http://h/gone"]) == [
        0,
        8,
        16,
    ]


def test_in_a_crowd_a_control_keeps_its_clicks_for_the_control_that_it_shows():
    memory, fold, more = ControlMemory(), Control(1, "h3", "Details"), Control(2, "button", "More")
    for number in range(5):
        page = memory.page()
        page.see([fold])
        assert not page.is_idle(fold)
        page.record(fold, showing(fold, ""))
        page.see([fold, more])
        page.record(more, showing(more, f"Text {number}"))
        page.close(is_crowded=True)


def test_one_useful_tool_of_a_long_bar_earns_the_others_no_clicks():
    memory, tools = ControlMemory(), [Control(n, "tool", name, bar=1) for n, name in enumerate("abcdefgh")]
    for number in range(2):
        page = memory.page()
        page.see(tools)
        clicked = [tool for tool in tools if not page.is_idle(tool)]
        for tool in clicked:
            page.record(tool, showing(tool, f"Text {number}" * (tool.label == "a")))
        page.close(is_crowded=True)
    assert clicked == tools[:1]


def test_other_scripts_of_a_host_share_what_is_known_of_its_menu_only():
    button, menu = Control(1, "button", "More"), Control(2, "button", "Menu", is_chrome=True)
    memory = ControlMemory()
    for _ in range(4):
        page = memory.page()
        page.record(button, showing(button, ""))
        page.record(menu, showing(menu, ""))
        page.close()
    other = ControlMemory(memory).page()
    assert other.is_idle(menu) and not other.is_idle(button)


def graphql(query, **more):
    return json.dumps({"query": query, **more})


@pytest.mark.parametrize(
    ("loading", "click", "is_allowed"),
    [
        ('{"page": 1}', '{"page": 2, "cursor": "abc"}', True),
        ('{"page": 1}', '{"email": ""}', False),
        ('{"page": 1}', '{"page": 1, "order": true}', False),
        ('{"page": 1, "first": true}', '{"page": 2, "first": false}', True),
        ("", "email=", False),
        ("action=list&page=1", "action=list&page=2", True),
        ("action=list&page=1", "action=join&page=1", False),
        ('{"method": "list", "id": 1}', '{"method": "drop", "id": 1}', False),
        (graphql("{ a }"), graphql("query More { b }", operationName="More"), True),
        (graphql("{ a }"), graphql("mutation { b }"), False),
        (graphql("{ a }"), f"[{graphql('{ a }')}, {graphql('mutation M { b }')}]", False),
        ('{"extensions": {"hash": "a"}}', '{"extensions": {"hash": "b"}}', False),
        ("rows 1", "rows 2", True),
        ("rows 1", "drop 1", False),
    ],
)
def test_a_click_may_post_only_as_its_page_did(loading, click, is_allowed):
    first = post_kind("http://h/api/7", loading.encode())
    assert first.allows(post_kind("http://h/api/8", click.encode())) == is_allowed
    assert not first.allows(post_kind("http://h/api/7/like", click.encode()))


def test_a_lost_row_changes_a_page_and_a_clock_or_token_does_not():
    def page(rows, now):
        return [f'<input value="{now}abcdef">{"<li>Entry 7</li>" * rows}<p>10:00:0{now}'.encode()]

    assert difference(page(3, 1), page(3, 2)) == 0 < difference(page(3, 1), page(2, 1))
