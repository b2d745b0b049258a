"""Make visits of the responses that no callback of ours sees."""

from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.http import Response

from crawlerproject.answers.examine import classify
from crawlerproject.context import ON_BEHALF_OF
from crawlerproject.download.reconstruct import exchange_from
from crawlerproject.frontier.model import State
from crawlerproject.reasons import Reason
from crawlerproject.run import Run
from crawlerproject.steering.admission import new_entry
from crawlerproject.visit import Visit


class Observer:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._locations: WeakKeyDictionary[object, bytes] = WeakKeyDictionary()
        if run.is_guest:
            run.crawler.signals.connect(self._on_download, signals.response_downloaded)

    @classmethod
    def of(cls, run: Run) -> "Observer":
        observer: Observer = vars(run).get("_observer") or vars(run).setdefault("_observer", cls(run))
        return observer

    def conclude(self, visit: Visit) -> None:
        """Decide a finished request from what was seen of it."""
        if visit.exchanges:
            answer = visit.exchanges[-1]
            classify(visit, answer, answer.headers.get("location", "").encode("latin-1"))
        else:
            visit.decide(State.DECLINED, Reason.DROPPED)

    def _on_download(self, request: Request, response: Response) -> None:
        visit = self._run.visits.get(request) or request.meta.get(ON_BEHALF_OF)
        if visit is not None:
            visit.exchanges.append(exchange_from(request, response))
            return
        visit = Visit(new_entry(request.url), exchanges=[exchange_from(request, response)])
        if ON_BEHALF_OF not in request.meta:
            self.conclude(visit)
        self._run.finish(visit)
