"""HyperKitty, the archive of Mailman's lists, whose threads load their replies by script."""

import hashlib
from base64 import b32encode
from collections import Counter
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

from tests.support.software.articles import ARTICLES, IMAGES, UPLOAD, tickets
from tests.support.software.django_program import DjangoProgram, pages_of

TICKETS = tickets(30)
LISTS = ("wardens@example.invalid", "visitors@example.invalid")
SENDERS = ("Warden", "Gardener", "Forester")
MONTHS, THREADS_OF_A_PAGE = 3, 10
LONG_THREADS = {7: ARTICLES[:8]}
ATTACHMENTS = {1: UPLOAD, 2: IMAGES[0]}
# HyperKitty needs an older Django than the other programs, so its commands run in Debian's Python.
PYTHON = "/usr/bin/python3"


class HyperKitty(DjangoProgram):
    """68 messages in 30 threads of two lists, with two attachments. A thread's phrase is its last reply's.

    The administrator has voted on three threads, tagged them and marked them as favourites.
    """

    project = "archive"
    volatile = ("hyperkitty_lastview", "django_q_task", "sqlite_sequence")

    def is_logged_in(self, cookies):
        return b"/accounts/logout/" in self.get(self.url, cookies)

    def _login_form(self):
        return "/accounts/login/", "login", "password"

    def _run(self, *command, **options):
        return super()._run(PYTHON, *command[1:], **options)

    def _start(self, name, command, is_ready):
        return super()._start(name, [PYTHON, *command[1:]], is_ready)

    def _install(self):
        self._create_project()
        self._fill([mail for ticket in TICKETS for mail in self._plant_thread(ticket)])
        self.overviews = [self.url]
        for name, count in Counter(map(_list_of, TICKETS)).items():
            url = f"{self.url}list/{name}/"
            self.overviews += [url, *pages_of(f"{url}latest", count, THREADS_OF_A_PAGE)]
        for (name, month), count in Counter((_list_of(one), _month_of(one)) for one in TICKETS).items():
            url = f"{self.url}list/{name}/{month.year}/{month.month}/"
            self.overviews += pages_of(url, count, THREADS_OF_A_PAGE)
        self._serve_project()

    def _plant_thread(self, ticket):
        """Note the pages and files of a thread, and return its mails."""
        opening = f"Request {ticket.number:03} came by letter"
        texts = {opening: f"{opening}. {ticket.description}", ticket.phrase: f"{ticket.phrase}."}
        texts |= {one.phrase: one.text() for one in LONG_THREADS.get(ticket.number, ())}
        ids = [f"{ticket.number}.{number}@example.invalid" for number in range(len(texts))]
        archive, mails = f"{self.url}list/{_list_of(ticket)}/", []
        for number, (phrase, text) in enumerate(texts.items()):
            sender = SENDERS[(ticket.number + number) % len(SENDERS)]
            headers = {
                "From": f"{sender} <{sender.lower()}@example.invalid>",
                "To": _list_of(ticket),
                "Subject": "Re: " * bool(number) + ticket.title,
                "Date": format_datetime(_month_of(ticket) + timedelta(minutes=10 * ticket.number + number)),
                "Message-ID": f"<{ids[number]}>",
            }
            if number:
                headers["In-Reply-To"] = f"<{ids[number - 1]}>"
            url = f"{archive}message/{_hash(ids[number])}/"
            self.pages[url] = self.pages[f"{archive}thread/{_hash(ids[0])}/"] = phrase
            files = [ATTACHMENTS[ticket.number]] if number == 1 and ticket.number in ATTACHMENTS else []
            self.files += [f"{url}attachment/2/{name}" for name in files]
            mails.append({"headers": headers, "text": text, "files": [f"uploads/{name}" for name in files]})
        return mails


def _list_of(ticket):
    return LISTS[ticket.number % len(LISTS)]


def _month_of(ticket):
    """The start of a recent month. The archive links each month until today, so old dates add pages."""
    month = datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    for _ in range(ticket.number % MONTHS):
        month = (month - timedelta(days=1)).replace(day=1)
    return month


def _hash(message_id):
    return b32encode(hashlib.sha1(message_id.encode()).digest()).decode()
