"""Whether a single page is a wall, by its build and its place in the site more than by its words."""

import re

from crawlerproject.core.model.page import Form
from crawlerproject.crawling.page_words import carries_way_back, names_in
from crawlerproject.features.trouble import wall_words
from crawlerproject.features.trouble.candidate import Candidate
from crawlerproject.features.trouble.notices import notice_at_start, notice_in, says_only_a_little
from crawlerproject.features.trouble.response import names_login
from crawlerproject.features.trouble.surroundings import Surroundings
from crawlerproject.features.trouble.wall import Wall

_CAPTCHA = re.compile(r"captcha|turnstile|challenge", re.IGNORECASE)


def wall_in(page: Candidate, site: Surroundings, *, has_twin: bool) -> Wall | None:
    """`has_twin` if an unrelated URL has brought the same page."""
    if not page.is_short:
        return None
    forms = [form for form in page.parsed.forms if not site.is_furniture(form)]
    if logins := [form for form in forms if form.passwords]:
        is_misplaced = has_twin or site.is_odd_in_series(page)
        is_wall = _stands_in_for_page(page, logins[0], site, is_misplaced=is_misplaced)
        return Wall.LOGIN if is_wall else None
    if page.asks_to_wait:
        return Wall.NOTICE
    if page.is_as_linked:
        return notice_at_start(page)
    if not page.length and page.parsed.reloads and page.is_dead_end:
        return Wall.CHALLENGE
    is_stranger = site.lacks_template(page) and not site.has_bare_siblings(page)
    if gate := _gate_in(page, site, forms, has_twin=has_twin, is_stranger=is_stranger):
        return gate
    # A form to fill in has its messages for errors ready.
    is_form = any(form.other_fields > 1 for form in forms)
    return None if is_form else notice_in(page, site, has_twin=has_twin, is_stranger=is_stranger)


def wall_behind(page: Candidate, site: Surroundings) -> Wall | None:
    """For a URL that redirects. Many do so to a short page that is real, or to the login as a form does."""
    wall, target = wall_in(page, site, has_twin=False), page.target or ""
    if wall is Wall.LOGIN:
        is_item = page.has_title_as_link or all(map(str.isdecimal, names_in(page.url)))
        return wall if is_item and site.is_odd_in_series(page) else None
    if wall is None or carries_way_back(target, page.url):
        return wall
    # The target may be a page of its own, and then only says what its URL does.
    has_fields = any(form.other_fields for form in page.parsed.forms if not site.is_furniture(form))
    is_topic = wall is Wall.MAINTENANCE and not (
        site.lacks_template(page) or wall_words.says_it_will_pass(page.text)
    )
    return None if has_fields or is_topic or wall in (Wall.NOTICE, Wall.CONSENT) else wall


def leads_to_login(page: Candidate) -> bool:
    """For a URL that redirects, and that is no link to the login itself."""
    is_gate = names_login(page.target or "") or carries_way_back(page.target or "", page.url)
    return is_gate and page.parsed.has_password_field and not (names_login(page.url) or page.is_as_linked)


def _gate_in(
    page: Candidate, site: Surroundings, forms: list[Form], *, has_twin: bool, is_stranger: bool
) -> Wall | None:
    """A test, a button or a link that stands between the visitor and the page."""
    is_out_of_place = has_twin or is_stranger
    ways_on = [form.action for form in forms if page.leads_back(form) and form.other_fields <= 1]
    captchas = {link.url for link in page.parsed.links if link.kind == "embed" and _CAPTCHA.search(link.url)}
    is_misplaced = site.is_odd_in_series(page) and site.is_unusual(page)
    has_own_captcha = any(form.has_captcha for form in forms) or not captchas <= site.template()
    if (captchas or has_own_captcha) and all(form.other_fields <= 1 for form in forms):
        # A form for a newsletter may have a captcha too.
        is_only_a_test = has_own_captcha and not any(form.other_fields for form in forms)
        if ways_on or is_out_of_place or (is_misplaced and is_only_a_test):
            return Wall.CHALLENGE
    if any(not form.other_fields and (page.leads_back(form) or is_out_of_place) for form in forms):
        return Wall.CONSENT
    if is_misplaced and is_out_of_place and any(map(page.leads_back, forms)):
        return Wall.LOGIN if any(map(names_login, ways_on)) else Wall.CONSENT
    # A photo's page has little to say, and may offer a login for comments.
    if has_twin or page.media <= site.template():
        ways_on += page.links_that_lead_back - site.ways_back
    if has_twin:
        ways_on += page.hyperlinks - site.template()
    return Wall.LOGIN if is_misplaced and any(map(names_login, ways_on)) else None


def is_doubtful(page: Candidate, site: Surroundings) -> bool:
    """Whether the page is strange enough to be requested once more, in case a wall was up for a moment."""
    if not page.is_short or page.is_start or page.is_as_linked:
        return False
    if not (says_only_a_little(page) or (page.parsed.has_password_field and not names_login(page.url))):
        return False
    has_words = wall_words.MAINTENANCE.search(page.heading) is not None
    return has_words or (bool(page.names) and site.is_unusual(page))


def may_be_notice(page: Candidate, site: Surroundings) -> bool:
    """For a page that is saved, since a poem or a stub looks the same: whether the user should know of it."""
    if not is_doubtful(page, site):
        return False
    return site.is_odd_in_series(page) or (page.is_named_by_link and site.lacks_template(page))


def _stands_in_for_page(page: Candidate, form: Form, site: Surroundings, *, is_misplaced: bool) -> bool:
    """As opposed to the login page at its own address, or a page for choosing a password."""
    if page.is_start or form.passwords > 1 or names_login(page.url):
        return False
    # A site's own login page may stand under a name such as "My account".
    may_be_own = page.url in site.template() or not (page.folder or page.has_title_as_link)
    is_borrowed = page.goes_elsewhere(form) and not may_be_own
    return page.leads_back(form) or (not page.is_as_linked and (is_misplaced or is_borrowed))
