"""Django's admin, whose lists have sorts, filters and a hierarchy of dates."""

import json

from tests.support.software.articles import tickets
from tests.support.software.django_program import DJANGO, DjangoProgram

TICKETS = tickets(130)
# Nothing on an order's own page shows that its history has an entry.
HISTORY = {number: f"Handed to the night watch of week {number}" for number in (23, 58, 71)}
LISTS = ("", "orders/", "orders/order/", "orders/order/?p=2", "auth/", "auth/user/", "auth/group/")


class DjangoAdmin(DjangoProgram):
    """130 work orders over two years. Only an order's own page shows its note, and visitors see nothing."""

    project = "orders"
    is_public = False
    # A link from a filtered list carries the filter along.
    has_one_url_per_page = False
    start_path = "/admin/"

    def is_logged_in(self, cookies):
        return b"logout-form" in self.get(self.url, cookies)

    def _login_form(self):
        return "/admin/login/?next=/admin/", "username", "password"

    def _install(self):
        self._create_project()
        rows = [*map(_order, TICKETS), *map(_history_entry, HISTORY)]
        self._run(*DJANGO, "loaddata", "--format=json", "-", stdin=json.dumps(rows))
        self.pages = {f"{self.url}orders/order/{one.number}/change/": one.phrase for one in TICKETS}
        histories = {one.number: f"{self.url}orders/order/{one.number}/history/" for one in TICKETS}
        self.pages |= {histories.pop(number): phrase for number, phrase in HISTORY.items()}
        self.overviews = [*(self.url + path for path in (*LISTS, "auth/user/1/change/")), *histories.values()]
        self._serve_project()


def _history_entry(number):
    fields = {"user": 1, "content_type": ["orders", "order"], "object_id": str(number), "action_flag": 2}
    fields |= {
        "action_time": "2024-05-04T10:00:00Z",
        "object_repr": "An order",
        "change_message": HISTORY[number],
    }
    return {"model": "admin.logentry", "fields": fields}


def _order(ticket):
    due = f"{2023 + ticket.number % 2}-{ticket.number % 7 + 3:02}-{ticket.number % 5 * 5 + 1:02}"
    fields = {"title": ticket.title, "district": ticket.group, "is_closed": ticket.is_closed, "due": due}
    return {"model": "orders.order", "pk": ticket.number, "fields": fields | {"note": ticket.phrase}}
