"""django-oscar, a shop with facets, reviews, a basket, a customer's account and a dashboard."""

from collections import Counter
from urllib.parse import urlencode

import lxml.html

from tests.support.software.articles import ARTICLES, GROUPS, IMAGES, UPLOAD
from tests.support.software.django_program import DjangoProgram, pages_of
from tests.support.software.program import PASSWORD

KINDS = ("Seed", "Sapling", "Timber")
PRODUCTS_OF_A_PAGE = 20
# Oscar shows only thumbnails of its images, so the files are linked from descriptions.
LEAFLETS = {1: UPLOAD, 41: IMAGES[0]}


class Oscar(DjangoProgram):
    """72 products of three kinds in three categories, and twelve reviews.

    The administrator has a basket, an order, a wish list, a stock alert, a notification and two addresses.
    These and the dashboard are not among the real pages, which are the same for both roles.
    """

    project = "shop"
    volatile = (
        "analytics_productrecord",
        "analytics_userproductview",
        "analytics_userrecord",
        "communication_notification.date_read",
        "thumbnail_kvstore",
        "sqlite_sequence",
    )

    def is_logged_in(self, cookies):
        return b"/accounts/logout/" in self.get(self.url, cookies)

    def _log_in(self, jar):
        # Oscar asks for an email address, and tells its two forms apart by their buttons.
        page = lxml.html.fromstring(self._open("/accounts/login/", jar))
        fields = dict(page.get_element_by_id("login_form").form_values())
        fields |= {"login-username": "a@example.invalid", "login-password": PASSWORD, "login_submit": "1"}
        self._open("/accounts/login/", jar, urlencode(fields).encode())

    def _install(self):
        self._create_project()
        catalogue, products, reviews = f"{self.url}catalogue/", [], 0
        for pk, (kind, article) in enumerate(((kind, one) for kind in KINDS for one in ARTICLES), 1):
            product = _product(pk, kind, article)
            products.append(product)
            url = f"{catalogue}{product['slug']}_{pk}/"
            self.pages[url] = product["phrase"]
            if pk % 6 == 0:
                reviews += 1
                product["review"] = self.pages[f"{url}reviews/{reviews}/"] = (
                    f"Parcel {pk:03} came in good order"
                )
                self.overviews.append(f"{url}reviews/")
        self._fill({"categories": GROUPS, "products": products})
        self.files = [f"{self.url}media/{name}" for name in LEAFLETS.values()]
        self.overviews += pages_of(catalogue, len(products), PRODUCTS_OF_A_PAGE)
        counts = Counter(product["category"] for product in products)
        for pk, name in enumerate(GROUPS, 1):
            category = f"{catalogue}category/{name.lower()}_{pk}/"
            self.overviews += pages_of(category, counts[name], PRODUCTS_OF_A_PAGE)
        self._serve_project()


def _product(pk, kind, article):
    title, phrase = f"{article.title} {kind.lower()}", f"Lot {pk:03} comes from our own nursery"
    leaflet = f' See the <a href="/media/{LEAFLETS[pk]}">leaflet</a>.' if pk in LEAFLETS else ""
    return {
        "title": title,
        "slug": title.lower().replace(" ", "-").replace(".", "").replace("é", "e"),
        "kind": kind,
        "category": article.group,
        "phrase": phrase,
        "text": f"<p>{article.text(2)} {phrase}.{leaflet}</p>",
        "image": article.image,
        "stock": 0 if pk % 10 == 0 else 25,
    }
