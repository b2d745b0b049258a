"""Walls with no form: a few words in place of the page."""

from crawlerproject.core.urls.normal import split_url
from crawlerproject.features.trouble import wall_words
from crawlerproject.features.trouble.candidate import Candidate
from crawlerproject.features.trouble.surroundings import Surroundings
from crawlerproject.features.trouble.wall import Wall

_LONGEST_NOTICE = 300  # characters


def notice_at_start(page: Candidate) -> Wall | None:
    """No other page is known yet. But a site's first page leads somewhere, or does not send people away."""
    if not (page.is_start and page.is_dead_end):
        return None
    if not wall_words.says_try_later(page.text):
        return None
    return Wall.MAINTENANCE if wall_words.MAINTENANCE.search(page.text) else Wall.BUSY


def notice_in(page: Candidate, site: Surroundings, *, has_twin: bool, is_stranger: bool) -> Wall | None:
    """A wall with no form needs two signs, since a short page may have any one of them."""
    if page.is_blank or _forwards(page):
        return None
    text, is_odd = page.text, site.is_odd_one_out(page)
    # Where pages share nothing, none can lack it.
    shares_nothing = not site.template() or site.has_bare_siblings(page)
    is_bare = is_stranger or (is_odd and site.is_unusual(page) and shares_nothing)
    # The folder of a page that is alone there cannot tell, but the site can.
    is_unexpected = is_odd or (
        page.is_named_by_link and site.is_unusual(page) and not site.has_other_names(page)
    )
    is_in_series = site.is_odd_in_series(page)
    is_about_maintenance = wall_words.MAINTENANCE.search(
        text if has_twin or is_stranger else page.heading if is_unexpected else ""
    )
    if is_about_maintenance and (has_twin or _is_about_the_site(page, is_stranger=is_stranger)):
        return Wall.MAINTENANCE
    # A recipe or a legal notice has such words too, but is a one-off that offers no way on.
    may_be_gate = is_bare and (has_twin or is_in_series or _offers_way_on(page, site))
    if (may_be_gate or (is_bare and page.is_dead_end)) and wall_words.BOT_TEST.search(text):
        return Wall.CHALLENGE
    if (may_be_gate and wall_words.COOKIES.search(text)) or (is_bare and page.links_that_lead_back):
        return Wall.CONSENT
    is_apart = has_twin or is_stranger or (is_unexpected and site.is_far_shorter(page))
    if is_apart and page.says_not_found and is_in_series:
        return Wall.GONE
    # A worker may get too few of a site's pages to learn what they share.
    if (is_apart or (page.is_dead_end and site.is_unknown)) and wall_words.says_try_later(text):
        return Wall.BUSY
    has_number = (
        is_bare and is_unexpected and page.is_dead_end and wall_words.STATUS_NUMBER.search(page.heading)
    )
    if is_apart and (has_number or _names_status(page, is_in_series=is_in_series)):
        return Wall.ERROR
    is_notice = is_stranger and (has_twin or (is_odd and page.is_numbered))
    return Wall.NOTICE if is_notice and says_only_a_little(page) else None


def _is_about_the_site(page: Candidate, *, is_stranger: bool) -> bool:
    """For a page that speaks of maintenance, as a firm that offers it and the news of a pool do too."""
    if page.length > _LONGEST_NOTICE and not is_stranger:
        return False
    if page.has_title_as_link or wall_words.says_it_will_pass(page.text):
        return True
    headings = page.parsed.h1.casefold(), page.title_parts[0]
    is_all_it_says = any(wall_words.MAINTENANCE.search(one) and len(one.split()) == 1 for one in headings)
    return is_all_it_says or (
        is_stranger and page.is_dead_end and bool(wall_words.MAINTENANCE.search(page.heading))
    )


def _offers_way_on(page: Candidate, site: Surroundings) -> bool:
    own_links = (url for url in page.hyperlinks - site.template() if split_url(url).host == page.entry.host)
    return page.parsed.script_signs is not None or bool(page.parsed.code) or any(own_links)


def _names_status(page: Candidate, *, is_in_series: bool) -> bool:
    if is_in_series and page.length <= _LONGEST_NOTICE and wall_words.STATUS_PHRASE.search(page.text):
        return True
    return any(map(wall_words.STATUS_NAME.fullmatch, [*page.title_parts, page.parsed.h1.casefold()]))


def says_only_a_little(page: Candidate) -> bool:
    """Unlike a blank page, one that forwards, or one whose scripts have not run yet."""
    has_unrun_scripts = page.parsed.script_signs is not None and not page.parsed.is_rendered
    return not (page.is_blank or has_unrun_scripts or _forwards(page))


def _forwards(page: Candidate) -> bool:
    return any(
        link.kind == "redirect" and link.url not in (page.url, page.target) for link in page.parsed.links
    )
