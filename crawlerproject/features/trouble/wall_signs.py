"""Whether a single page is a wall, by its build and its place in the site more than by its words."""

import re
from enum import Enum
from http import HTTPStatus

from crawlerproject.core.model.page import Form
from crawlerproject.core.urls.normal import split_url
from crawlerproject.crawling.page_words import holds_address, names_in
from crawlerproject.features.trouble.candidate import Candidate
from crawlerproject.features.trouble.response import names_login
from crawlerproject.features.trouble.surroundings import Surroundings

_CAPTCHA = re.compile(r"captcha|turnstile|challenge", re.IGNORECASE)
# Only supporting evidence: no page fails for its words alone.
_MAINTENANCE = re.compile(
    r"maintenance|wartung|man[tu]+en[cçiz]|onderhoud|underhåll|vedlikehold|vedligehold|huolto|konserwac|údržb"
    r"|karbantart|bakım|обслуживани|технические работы|メンテナンス|维护|維護|점검|صيانة"
    r"|temporarily unavailable"
)
_SOON = re.compile(
    r"\bsoon|shortly|\bback\b|unavailable|tempor|\bbald|in kürze|bientôt|pronto|em breve|presto|binnenkort"
    r"|\bsnart|\bpian|wkrótce|\bbrzy|hamarosan|yakında|скоро|временно|まもなく|暂时|暫時|곧"
)
_LONGEST_NOTICE = 300  # characters
# A status by its standard name, which servers leave in English, or by its number. "500" may be any amount.
_STATUS_NAMES = "|".join(HTTPStatus(code).phrase.lower() for code in (401, 403, 429, 500, 502, 503, 504))
_STATUS_NAME = re.compile(rf"(?:\d{{3}}\W+)?(?:{_STATUS_NAMES})\W*")
_STATUS_PHRASE = re.compile("|".join(name for name in _STATUS_NAMES.split("|") if " " in name))
_STATUS_NUMBER = re.compile(r"(?<![\d.,])(?:40[13]|429|50[234])(?![.,]?\d)")
# Both must be there, since a quiz says "try again" too.
_AGAIN, _LATER = (
    re.compile(
        r"try (?:\w+ )?again|versuch|réessa|int[eé]nt|tente |riprov|probeer|försök|prøv|yritä|spróbuj|tekrar"
        r"|попробуйте|повторите|お試し|再[试試]|시도"
    ),
    re.compile(
        r"later|again in |später|plus tard|m[aá]i?s tarde|più tardi|sen[ae]re|myöhemmin|później|sonra|позже"
        r"|しばらく|稍[后後]|잠시"
    ),
)
# Most languages borrow these.
_BOT_TEST, _COOKIES = re.compile(r"captcha|robot|\bbots?\b|ddos|робот"), re.compile(r"cookie")


class Wall(Enum):
    """What a wall is called in a URL's reason."""

    LOGIN = "a login page"
    CONSENT = "a page that asks for consent"
    CHALLENGE = "a challenge page"
    MAINTENANCE = "a notice of maintenance"
    BUSY = "a notice to try again later"
    ERROR = "an error page with a success status"
    NOTICE = "a notice in place of the page"
    GONE = "a notice that the page is gone"  # a soft 404, on a site whose made-up URLs get a real one

    @property
    def is_passing(self) -> bool:
        """Whether it says that the site will be back."""
        return self in (Wall.MAINTENANCE, Wall.BUSY)


def wall_in(page: Candidate, site: Surroundings, *, has_twin: bool) -> Wall | None:
    """`has_twin` if an unrelated URL has brought the same page."""
    if not page.is_short:
        return None
    forms = [form for form in page.parsed.forms if not site.is_furniture(form)]
    if logins := [form for form in forms if form.passwords]:
        is_misplaced = has_twin or _is_odd_in_series(page, site)
        is_wall = _stands_in_for_page(page, logins[0], site, is_misplaced=is_misplaced)
        return Wall.LOGIN if is_wall else None
    if page.asks_to_wait:
        return Wall.NOTICE
    if page.is_as_linked:
        return _notice_at_start(page)
    if not page.length and page.parsed.reloads and page.is_dead_end:
        return Wall.CHALLENGE
    is_stranger = site.lacks_template(page) and not site.has_bare_siblings(page)
    if gate := _gate_in(page, site, forms, has_twin=has_twin, is_stranger=is_stranger):
        return gate
    # A form to fill in has its messages for errors ready.
    is_form = any(form.other_fields > 1 for form in forms)
    return None if is_form else _notice_in(page, site, has_twin=has_twin, is_stranger=is_stranger)


def wall_behind(page: Candidate, site: Surroundings) -> Wall | None:
    """For a URL that redirects. Many do so to a short page that is real, or to the login as a form does."""
    wall, target = wall_in(page, site, has_twin=False), page.target or ""
    if wall is Wall.LOGIN:
        is_item = page.has_title_as_link or all(map(str.isdecimal, names_in(page.url)))
        return wall if is_item and _is_odd_in_series(page, site) else None
    if wall is None or holds_address(split_url(target).query or "", page.url):
        return wall
    # The target may be a page of its own, and then only says what its URL does.
    has_fields = any(form.other_fields for form in page.parsed.forms if not site.is_furniture(form))
    is_topic = wall is Wall.MAINTENANCE and not (site.lacks_template(page) or _says_it_will_pass(page))
    return None if has_fields or is_topic or wall in (Wall.NOTICE, Wall.CONSENT) else wall


def leads_to_login(page: Candidate) -> bool:
    """For a URL that redirects, and that is no link to the login itself."""
    is_gate = names_login(page.target or "") or holds_address(page.target or "", page.url)
    return is_gate and page.parsed.has_password_field and not (names_login(page.url) or page.is_as_linked)


def _notice_at_start(page: Candidate) -> Wall | None:
    """No other page is known yet. But a site's first page leads somewhere, or does not send people away."""
    if not (page.is_start and page.is_dead_end):
        return None
    if not _says_try_later(text := _text_of(page)):
        return None
    return Wall.MAINTENANCE if _MAINTENANCE.search(text) else Wall.BUSY


def _text_of(page: Candidate) -> str:
    return " ".join([page.heading, *page.prose]).casefold()


def _says_try_later(text: str) -> bool:
    return bool(_AGAIN.search(text) and _LATER.search(text))


def _gate_in(
    page: Candidate, site: Surroundings, forms: list[Form], *, has_twin: bool, is_stranger: bool
) -> Wall | None:
    """A test, a button or a link that stands between the visitor and the page."""
    is_out_of_place = has_twin or is_stranger
    ways_on = [form.action for form in forms if page.leads_back(form) and form.other_fields <= 1]
    captchas = {link.url for link in page.parsed.links if link.kind == "embed" and _CAPTCHA.search(link.url)}
    is_misplaced = _is_odd_in_series(page, site) and site.is_unusual(page)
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


def _notice_in(page: Candidate, site: Surroundings, *, has_twin: bool, is_stranger: bool) -> Wall | None:
    """A wall with no form needs two signs, since a short page may have any one of them."""
    if page.is_blank or _forwards(page):
        return None
    text, is_odd = _text_of(page), site.is_odd_one_out(page)
    # Where pages share nothing, none can lack it.
    shares_nothing = not site.template() or site.has_bare_siblings(page)
    is_bare = is_stranger or (is_odd and site.is_unusual(page) and shares_nothing)
    # The folder of a page that is alone there cannot tell, but the site can.
    is_unexpected = is_odd or (
        page.is_named_by_link and site.is_unusual(page) and not site.has_other_names(page)
    )
    is_in_series = _is_odd_in_series(page, site)
    is_about_maintenance = _MAINTENANCE.search(
        text if has_twin or is_stranger else page.heading if is_unexpected else ""
    )
    if is_about_maintenance and (has_twin or _is_about_the_site(page, is_stranger=is_stranger)):
        return Wall.MAINTENANCE
    # A recipe or a legal notice has such words too, but is a one-off that offers no way on.
    may_be_gate = is_bare and (has_twin or is_in_series or _offers_way_on(page, site))
    if (may_be_gate or (is_bare and page.is_dead_end)) and _BOT_TEST.search(text):
        return Wall.CHALLENGE
    if (may_be_gate and _COOKIES.search(text)) or (is_bare and page.links_that_lead_back):
        return Wall.CONSENT
    is_apart = has_twin or is_stranger or (is_unexpected and site.is_far_shorter(page))
    if is_apart and page.says_not_found and is_in_series:
        return Wall.GONE
    # A worker may get too few of a site's pages to learn what they share.
    if (is_apart or (page.is_dead_end and site.is_unknown)) and _says_try_later(text):
        return Wall.BUSY
    has_number = is_bare and is_unexpected and page.is_dead_end and _STATUS_NUMBER.search(page.heading)
    if is_apart and (has_number or _names_status(page, is_in_series=is_in_series)):
        return Wall.ERROR
    is_notice = is_stranger and (has_twin or _is_numbered_in_series(page, site))
    return Wall.NOTICE if is_notice and _says_only_a_little(page) else None


def _is_about_the_site(page: Candidate, *, is_stranger: bool) -> bool:
    """For a page that speaks of maintenance, as a firm that offers it and the news of a pool do too."""
    if page.length > _LONGEST_NOTICE and not is_stranger:
        return False
    if page.has_title_as_link or _says_it_will_pass(page):
        return True
    headings = page.parsed.h1.casefold(), page.title_parts[0]
    is_all_it_says = any(_MAINTENANCE.search(one) and len(one.split()) == 1 for one in headings)
    return is_all_it_says or (is_stranger and page.is_dead_end and bool(_MAINTENANCE.search(page.heading)))


def _says_it_will_pass(page: Candidate) -> bool:
    return bool(_SOON.search(text := _text_of(page)) or _LATER.search(text))


def _offers_way_on(page: Candidate, site: Surroundings) -> bool:
    own_links = (url for url in page.hyperlinks - site.template() if split_url(url).host == page.entry.host)
    return page.parsed.script_signs is not None or bool(page.parsed.code) or any(own_links)


def _names_status(page: Candidate, *, is_in_series: bool) -> bool:
    if is_in_series and page.length <= _LONGEST_NOTICE and _STATUS_PHRASE.search(_text_of(page)):
        return True
    return any(map(_STATUS_NAME.fullmatch, [*page.title_parts, page.parsed.h1.casefold()]))


def _is_odd_in_series(page: Candidate, site: Surroundings) -> bool:
    return _is_numbered_in_series(page, site) or _is_named_in_series(page, site)


def _is_numbered_in_series(page: Candidate, site: Surroundings) -> bool:
    """One program makes all of /article/1, /article/2 and so on."""
    return site.is_odd_one_out(page) and page.is_numbered


def _is_named_in_series(page: Candidate, site: Surroundings) -> bool:
    """The same for /news/spring, if its link says so too. A page at the top of a site may be a one-off."""
    return site.is_odd_one_out(page) and page.is_named_by_link and bool(page.folder)


def is_doubtful(page: Candidate, site: Surroundings) -> bool:
    """Whether the page is strange enough to be requested once more, in case a wall was up for a moment."""
    if not page.is_short or page.is_start or page.is_as_linked:
        return False
    if not (_says_only_a_little(page) or (page.parsed.has_password_field and not names_login(page.url))):
        return False
    has_words = _MAINTENANCE.search(page.heading) is not None
    return has_words or (bool(page.names) and site.is_unusual(page))


def may_be_notice(page: Candidate, site: Surroundings) -> bool:
    """For a page that is saved, since a poem or a stub looks the same: whether the user should know of it."""
    if not is_doubtful(page, site):
        return False
    return _is_odd_in_series(page, site) or (page.is_named_by_link and site.lacks_template(page))


def _says_only_a_little(page: Candidate) -> bool:
    """Unlike a blank page, one that forwards, or one whose scripts have not run yet."""
    has_unrun_scripts = page.parsed.script_signs is not None and not page.parsed.is_rendered
    return not (page.is_blank or has_unrun_scripts or _forwards(page))


def _forwards(page: Candidate) -> bool:
    return any(
        link.kind == "redirect" and link.url not in (page.url, page.target) for link in page.parsed.links
    )


def _stands_in_for_page(page: Candidate, form: Form, site: Surroundings, *, is_misplaced: bool) -> bool:
    """As opposed to the login page at its own address, or a page for choosing a password."""
    if page.is_start or form.passwords > 1 or names_login(page.url):
        return False
    # A site's own login page may stand under a name such as "My account".
    may_be_own = page.url in site.template() or not (page.folder or page.has_title_as_link)
    is_borrowed = page.goes_elsewhere(form) and not may_be_own
    return page.leads_back(form) or (not page.is_as_linked and (is_misplaced or is_borrowed))
