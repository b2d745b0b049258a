"""A shop with thousands of mixes of filters ends, although each mix shows something in a form of its own."""

import base64
import random
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support.generated_sites.simulation import Simulation

FACETS = {"colour": "red blue green black white", "size": "s m l xl", "make": "acme zenit orbit nova"}
TREES = "alder birch cedar elm fir hazel larch maple oak pine rowan spruce willow yew ash beech".split()
PER_PAGE = 10


def item_of(number):
    dice = random.Random(number)
    name = " ".join(dice.choice(TREES) + dice.choice(["", "s", "en"]) for _ in range(3))
    return {"id": number, "name": name, **{facet: dice.choice(FACETS[facet].split()) for facet in FACETS}}


ITEMS = [item_of(number) for number in range(40)]


def linked_row(item, position):
    return f'<li><a href="/item/{item["id"]}">{item["name"]}</a>'


def shop(row=linked_row, title=lambda chosen: "Jackets", extra=lambda path, count: "", count=lambda n: ""):
    def matching(query):
        asked = {facet: query[facet].split(",") for facet in FACETS if facet in query}
        return [item for item in ITEMS if all(item[facet] in values for facet, values in asked.items())]

    def link(query, text):
        return f'<a href="/shop?{urlencode(sorted(query.items()))}">{text}</a>'

    def reply(path, tick):
        if not path.startswith("/shop"):
            return f'<title>Page</title><p>{path * path.startswith("/item/")}</p><a href="/shop">Shop</a>'
        query = dict(parse_qsl(path.partition("?")[2]))
        page, items = int(query.pop("page", 1)), matching(query)
        links = [link(query | {"page": page + 1}, "next")] * (len(items) > page * PER_PAGE)
        for facet, values in FACETS.items():
            for value in values.split():
                more = query | {facet: ",".join(sorted({*query.get(facet, value).split(","), value}))}
                links.append(link(more, value) + count(matching(more)))
        rows = [row(*pair[::-1]) for pair in enumerate(items, 1)][(page - 1) * PER_PAGE :][:PER_PAGE]
        chosen = [value for values in query.values() for value in values.split(",")]
        return f"<title>{title(chosen)}</title>{''.join(links)}<ul>{''.join(rows)}</ul>{extra(path, items)}"

    return reply


def in_stock(items):
    """A count of thousands, where the list has a further page."""
    return sum(100 + item["id"] ** 2 for item in items) if len(items) > PER_PAGE else len(items)


SHOPS = {
    "its address in Base64": shop(
        extra=lambda path, items: (
            f'<a href="/mail/{base64.urlsafe_b64encode(path.encode()).decode()}/">Mail</a>'
        )
    ),
    "numbered rows": shop(
        row=lambda item, at: f'<li>{at}. {item["name"]} <a href="/item/{item["id"]}">More</a>'
    ),
    "other forms of the filters' names": shop(title=lambda chosen: f"Jackets: {'ish, '.join(chosen)}ish"),
    "a count of thousands": shop(extra=lambda path, items: f"<p>{in_stock(items):,} results</p>"),
    "such counts beside its filters": shop(count=lambda items: f" ({in_stock(items):,})"),
}


@pytest.mark.parametrize("order", [None, *range(4)])
@pytest.mark.parametrize("name", SHOPS)
def test_a_shop_ends_with_all_its_items(tmp_path, name, order):
    crawl = Simulation(SHOPS[name], tmp_path, 400, order).run()
    assert crawl.has_ended and {f"/item/{item['id']}" for item in ITEMS} <= crawl.bodies.keys()
