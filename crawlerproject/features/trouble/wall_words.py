"""What walls say, in lower case. It is only supporting evidence: no page fails for its words alone."""

import re
from http import HTTPStatus

MAINTENANCE = re.compile(
    r"maintenance|wartung|man[tu]+en[cçiz]|onderhoud|underhåll|vedlikehold|vedligehold|huolto|konserwac|údržb"
    r"|karbantart|bakım|обслуживани|технические работы|メンテナンス|维护|維護|점검|صيانة"
    r"|temporarily unavailable"
)
_SOON = re.compile(
    r"\bsoon|shortly|\bback\b|unavailable|tempor|\bbald|in kürze|bientôt|pronto|em breve|presto|binnenkort"
    r"|\bsnart|\bpian|wkrótce|\bbrzy|hamarosan|yakında|скоро|временно|まもなく|暂时|暫時|곧"
)
# A status by its standard name, which servers leave in English, or by its number. "500" may be any amount.
_STATUS_NAMES = "|".join(HTTPStatus(code).phrase.lower() for code in (401, 403, 429, 500, 502, 503, 504))
STATUS_NAME = re.compile(rf"(?:\d{{3}}\W+)?(?:{_STATUS_NAMES})\W*")
STATUS_PHRASE = re.compile("|".join(name for name in _STATUS_NAMES.split("|") if " " in name))
STATUS_NUMBER = re.compile(r"(?<![\d.,])(?:40[13]|429|50[234])(?![.,]?\d)")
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
BOT_TEST, COOKIES = re.compile(r"captcha|robot|\bbots?\b|ddos|робот"), re.compile(r"cookie")


def says_try_later(text: str) -> bool:
    return bool(_AGAIN.search(text) and _LATER.search(text))


def says_it_will_pass(text: str) -> bool:
    return bool(_SOON.search(text) or _LATER.search(text))
