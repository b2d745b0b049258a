"""The public sets of labelled pages that the model learns from."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import tldextract
from selectolax.lexbor import LexborHTMLParser

from crawlerproject.core.extract.charset import decode_page
from crawlerproject.core.extract.text.page import page_layout
from crawlerproject.core.extract.text.parsing import parse

_SUFFIXES = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


class LabelledPage(NamedTuple):
    """A page in UTF-8 with the text that its labellers call the main one.

    Some sets give only a few passages of it, on separate lines, and a few `unwanted` ones.
    """

    name: str
    kind: str
    url: str
    markup: bytes
    text: str
    unwanted: tuple[str, ...] = ()


def site_of(url: str) -> str:
    parts = _SUFFIXES(url)
    return parts.top_domain_under_public_suffix or parts.domain


def wcxb(root: Path, split: str = "dev") -> Iterator[LabelledPage]:
    folder = root / "web-content-extraction-benchmark"
    listed = json.loads((folder / "metadata.json").read_bytes())["files"]
    for path in sorted((folder / split / "ground-truth").glob("*.json")):
        entry, facts = json.loads(path.read_bytes()), listed.get(path.stem, {})
        kind = (entry.get("_internal") or {}).get("page_type") or "article"
        kind = kind if isinstance(kind, str) else kind.get("primary", "article")
        yield LabelledPage(
            path.stem,
            "collection" if kind == "category" else kind,
            entry.get("url") or f"https://{facts.get('domain') or ''}/",
            gzip.decompress((folder / split / "html" / f"{path.stem}.html.gz").read_bytes()),
            entry["ground_truth"].get("main_content") or "",
        )


def news(root: Path) -> Iterator[LabelledPage]:
    folder = root / "article-extraction-dataset"
    for entry in json.loads((folder / "news_articles.json").read_bytes()):
        path = folder / "html" / f"{entry['html_file']}.html"
        if path.is_file():
            yield LabelledPage(path.stem, "news", entry["link"], path.read_bytes(), entry["text"])


def fundus(root: Path) -> Iterator[LabelledPage]:
    for path in sorted((root / "fundus/tests/resources/parser/test_data").glob("*/*.json")):
        files = json.loads((path.parent / "meta.info").read_bytes())
        pages = sorted(name for name in files if name.startswith(f"{path.stem}_"))
        # A publisher has one page for each version of its parser, both in order of age.
        versions = [version for _, version in sorted(json.loads(path.read_bytes()).items())]
        for name, version in zip(pages, versions, strict=False):
            if len(pages) == len(versions) and (body := version.get("body")):
                parts = [part["headline"] + part["paragraphs"] for part in body["sections"]]
                text = "\n".join(line for part in (body["summary"], *parts) for line in part)
                markup = gzip.decompress((path.parent / name).read_bytes())
                yield LabelledPage(name, "world news", files[name]["url"], markup, text)


def magic_html(root: Path) -> Iterator[LabelledPage]:
    for kind in ("article", "forum"):
        folder = root / "magic-html/benchmark/data" / kind
        for name, entry in json.loads((folder / "base.json").read_bytes()).items():
            if (path := folder / "htmls" / f"{name}.html").is_file():
                yield LabelledPage(name, f"Chinese {kind}", entry["url"], path.read_bytes(), entry["content"])


def readability(root: Path) -> Iterator[LabelledPage]:
    for folder in sorted((root / "readability/test/test-pages").iterdir()):
        markup = (folder / "source.html").read_bytes()
        # The small pages are made-up cases of lorem ipsum.
        if len(markup) > 12_000:
            link = LexborHTMLParser(markup).css_first("link[rel=canonical][href^=http]")
            url = (link and link.attributes["href"]) or f"https://{folder.name.rstrip('-0123456789')}.com/"
            expected = LexborHTMLParser((folder / "expected.html").read_bytes())
            yield LabelledPage(folder.name, "reader view", url, markup, expected.text(separator=" "))


def trafilatura(root: Path) -> Iterator[LabelledPage]:
    folder = root / "trafilatura/tests"
    for url, entry in json.loads((folder / "evaldata.json").read_bytes()).items():
        for path in (folder / "eval" / entry["file"], folder / "cache" / entry["file"]):
            if path.is_file() and entry["without"]:
                passages = "\n".join(entry["with"])
                yield LabelledPage(
                    path.name,
                    "passages",
                    url,
                    _utf8(url, path.read_bytes()),
                    passages,
                    tuple(entry["without"]),
                )


def harvest(root: Path) -> Iterator[LabelledPage]:
    for path in sorted((root / "harvest/corpus/goldDocuments").iterdir()):
        entry = json.loads(path.read_bytes())
        posts = [post["post_text"]["surface_form"] for post in entry["gold_standard_annotation"]]
        yield LabelledPage(path.stem, "forum posts", entry["url"], entry["html"].encode(), "\n".join(posts))


def newspaper(root: Path) -> Iterator[LabelledPage]:
    folder = root / "newspaper4k/tests/data"
    for path in sorted((folder / "html").glob("*.*[0-9].html")):
        if (label := folder / "txt" / f"{path.stem}.txt").is_file():
            url = f"https://{path.stem.rstrip('0123456789')}/"
            yield LabelledPage(path.stem, "old news", url, path.read_bytes(), label.read_text("utf-8"))


def old_pages(root: Path) -> Iterator[LabelledPage]:
    for line in Path(__file__).with_name("old_pages.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        name, site, *stretches = line.split()
        markup = _utf8(f"http://{site}/", (root / name).read_bytes())
        texts = [block.text for block in page_layout(parse(markup), "main").blocks]
        sums = [f"{zlib.crc32(text.encode()):08x}" for text in texts]
        lines, end = [], 0
        for first, last in (stretch.split("-") for stretch in stretches):
            end = sums.index(last, sums.index(first, end)) + 1
            # A teaser may repeat the first block above the article.
            lines += texts[max(index for index in range(end) if sums[index] == first) : end]
        yield LabelledPage(name, "old pages", f"http://{site}/", markup, "\n".join(lines))


CORPORA: tuple[Callable[[Path], Iterator[LabelledPage]], ...] = (
    wcxb,
    news,
    fundus,
    magic_html,
    readability,
    trafilatura,
    harvest,
    newspaper,
    old_pages,
)


def training_pages(root: Path) -> Iterator[LabelledPage]:
    """Every labelled page that is not in a test set, nor on a site that a test set uses."""
    tests = [(page.name, page.url, _digest(page.markup)) for page in wcxb(root, "test")]
    articles = json.loads((root / "article-extraction-benchmark/ground-truth.json").read_bytes())
    sites = {site_of(url) for _, url, _ in tests} | {site_of(entry["url"]) for entry in articles.values()}
    sites.discard("")
    names, seen = {name for name, _, _ in tests}, {digest for _, _, digest in tests}
    for corpus in CORPORA:
        for page in corpus(root):
            digest = _digest(page.markup)
            is_test = site_of(page.url) in sites or (corpus is wcxb and page.name in names)
            if page.text and digest not in seen and not is_test:
                seen.add(digest)
                yield page


def _utf8(url: str, body: bytes) -> bytes:
    """Some pages were saved as they were served, others in UTF-8 with their old declaration."""
    try:
        body.decode()
    except UnicodeDecodeError:
        return decode_page(url, body, "text/html").markup
    return body


def _digest(markup: bytes) -> bytes:
    return hashlib.sha1(markup).digest()
