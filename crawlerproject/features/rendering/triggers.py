"""The classes and ids that a script looks for just before it asks for data. Few pages may have them."""

import re
from collections.abc import Iterable, Iterator

_REQUEST = re.compile(rb"\bfetch\(|new XMLHttpRequest|\$\.(?:ajax|get|getJSON)\(|\baxios[.(]")
_HANDLER = re.compile(rb"""(?:["'.]|\bon)(?:click|input|change|submit|focus|key(?:up|down|press))\b""")
_LEAD_BYTES = 300
_LOOKUP = re.compile(rb"""(?:querySelector(?:All)?|ById|sByClassName|\$|jQuery)\(\s*["'`]([^"'`<]{1,100})""")
_NAME = re.compile(rb"[.#=]([a-zA-Z][\w-]{2,})")
_MOST_TRIGGERS = 20


def leads_of_requests(code: bytes) -> Iterator[bytes]:
    """The code before each request that waits for no click and no key."""
    leads = (code[max(0, found.start() - _LEAD_BYTES) : found.start()] for found in _REQUEST.finditer(code))
    return (lead for lead in leads if not _HANDLER.search(lead))


def triggers_in(scripts: Iterable[bytes]) -> list[str]:
    leads = (lead for code in scripts for lead in leads_of_requests(code))
    # The argument of getElementById is a name with no sign before it.
    return _names_in(b"#" + argument for lead in leads for argument in _LOOKUP.findall(lead))


def selectors_in(code: bytes) -> list[str]:
    """All the classes and ids that a script's selectors name."""
    return _names_in(_LOOKUP.findall(code))


def _names_in(selectors: Iterable[bytes]) -> list[str]:
    names = (name for selector in selectors for name in _NAME.findall(selector))
    return [name.decode() for name in dict.fromkeys(names)][:_MOST_TRIGGERS]


def has_trigger(markup: bytes, name: str) -> bool:
    pattern = rb"""\s(?:class|id|name)=(?:["'][^"'>]{0,300}?)?(?<![\w-])%b(?![\w-])""" % name.encode()
    return name.encode() in markup and re.search(pattern, markup) is not None
