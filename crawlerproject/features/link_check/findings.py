"""Go through every link of a crawl, and collect those that the site's owner should hear of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crawlerproject.core.model.reasons import Reason, code_of
from crawlerproject.core.policy.host_holds import Hold
from crawlerproject.core.policy.url_policy import UrlPolicy
from crawlerproject.core.storage.database import Database
from crawlerproject.core.storage.queries import link_check as queries
from crawlerproject.core.storage.site_folder import SiteFolder, folder_holding
from crawlerproject.core.utils.wording import counted, readable_url, without_passwords
from crawlerproject.features.link_check.bodies import is_own
from crawlerproject.features.link_check.source_lines import line_numbers
from crawlerproject.features.link_check.verdicts import LinkVerdicts, Standing, Verdict


class Finding(NamedTuple):
    """A link on a page. In a folder, `url` is the page's file, and a link into the folder is a path too."""

    url: str
    link: str
    status: int | None
    reason: str
    anchor_text: str
    line: int | None = None  # known only in a folder


@dataclass
class Findings:
    """The whole result of a link check."""

    broken: list[Finding] = field(default_factory=list)
    unverified: list[Finding] = field(default_factory=list)
    accepted: list[Finding] = field(default_factory=list)  # broken, and listed in `known_broken`
    skipped: dict[str, str] = field(default_factory=dict)  # the reason for each URL that was not requested
    pages: list[str] = field(default_factory=list)
    links: int = 0
    error: str | None = None  # why the check is incomplete


def collect_findings(
    db: Database, policy: UrlPolicy, folders: Sequence[SiteFolder], holds: Sequence[Hold]
) -> Findings:
    findings, verdicts = Findings(), LinkVerdicts(db, policy, {hold.host: hold.reason for hold in holds})
    known = [re.compile(pattern) for pattern in policy.options.known_broken]

    def note(page: str, link: str, text: str, verdict: Verdict, line: int | None = None) -> None:
        name = _link_name(folders, link)
        finding = Finding(_page_name(folders, page), name, verdict.status, _reason(verdict), text, line)
        if verdict.standing == Standing.UNVERIFIED:
            findings.unverified.append(finding)
        elif any(pattern.search(name) or pattern.search(readable_url(name)) for pattern in known):
            findings.accepted.append(finding)
        else:
            findings.broken.append(finding)

    seen: set[str] = set()  # /a/ and /a/index.html are one file
    for document in queries.linking_documents(db):
        if (name := _page_name(folders, document.url)) in seen:
            continue
        seen.add(name)
        faults = []
        for link, text, verdict in _checked_links(document, verdicts):
            if verdict is not None and verdict.standing == Standing.SKIPPED:
                findings.skipped[_link_name(folders, link)] = str(verdict.reason)
                continue
            findings.links += 1
            if verdict is not None and verdict.standing != Standing.WORKS:
                faults.append((link, text, verdict))
        folder = folder_holding(folders, document.url) if faults else None
        file = folder.file_of(document.url) if folder else None
        lines = line_numbers(file, document.url, [link for link, _, _ in faults]) if file else {}
        for link, text, verdict in sorted(faults, key=lambda fault: lines.get(fault[0], 0)):
            note(document.url, link, text, verdict, lines.get(link))
    for url in queries.start_urls(db):
        if (verdict := verdicts.of_url(url)).standing in (Standing.BROKEN, Standing.UNVERIFIED):
            note(url, url, "", verdict)
    for entry, media_type in queries.documents_with_remarks(db):
        if "html" in media_type and is_own(entry, policy) and code_of(entry.reason or "") != Reason.WALL:
            reason = Reason.NOT_PARSED.because(f"not all of its links were read ({entry.reason})")
            note(entry.url, entry.url, "", Verdict(Standing.UNVERIFIED, 200, reason))
    own_pages = (entry.url for entry in queries.page_entries(db) if is_own(entry, policy))
    findings.pages = sorted({_page_name(folders, url) for url in own_pages})
    if left := sum(is_own(entry, policy) for entry in queries.unfinished_entries(db)):
        cause = next(
            (hold.describe() for hold in holds if hold.is_in_scope), "a limit or a signal ended the check"
        )
        findings.error = f"{cause}, with {counted(left, 'URL')} of the site not checked"
    elif not findings.pages and not findings.links:
        findings.error = "no page was checked: no start URL leads to a page in scope"
    return findings


def _checked_links(
    document: queries.LinkingDocument, verdicts: LinkVerdicts
) -> Iterator[tuple[str, str, Verdict | None]]:
    """Each distinct link, with its first anchor text that is not empty."""
    texts: dict[str, str] = {}
    for url, kind, text in document.links:
        if kind != "guess" and not texts.get(url):
            texts[url] = text
    for url, text in texts.items():
        yield url, text, verdicts.of_url(url)
    for url, fragment, text in document.fragment_links:
        if verdicts.of_url(url).standing == Standing.WORKS:
            yield f"{url}#{fragment}", text, verdicts.of_fragment(url, fragment)


def _reason(verdict: Verdict) -> str:
    """A host that cannot be reached fails at robots.txt first, which is beside the point here."""
    if verdict.standing == Standing.BROKEN:
        return str(verdict.reason).removeprefix(f"{Reason.ROBOTS_UNREACHABLE}: ")
    return str(verdict.reason)


def _page_name(folders: Sequence[SiteFolder], url: str) -> str:
    folder = folder_holding(folders, url)
    return str(folder.file_of(url) or folder.place_of(url) or url) if folder else url


def _link_name(folders: Sequence[SiteFolder], link: str) -> str:
    url, mark, fragment = link.partition("#")
    folder = folder_holding(folders, url)
    if folder is None or (place := folder.place_of(url)) is None:
        return without_passwords(link) if "@" in link.partition("://")[2].partition("/")[0] else link
    return f"{place}{'/' * url.endswith('/')}{mark}{fragment}"
