"""What the forms of a page ask for."""

from selectolax.lexbor import LexborNode

from crawlerproject.core.model.page import Form
from crawlerproject.core.urls.normal import resolve

_MOST_FORMS, _MOST_FIELDS = 10, 100
_LONGEST_VALUE = 2000
_BUTTONS = ("submit", "button", "image", "reset")
_NOT_TYPED_IN = (*_BUTTONS, "hidden", "password", "checkbox")
_SENDS = "input:not([type=button]),select,textarea,button:not([type=button],[onclick]),[data-sitekey]"
_CAPTCHA = '[class*="captcha" i],[name*="captcha" i],[data-sitekey]'


def forms_of(body: LexborNode, url: str) -> tuple[Form, ...]:
    """Without those that only hold a button for a script, such as "Close window"."""
    return tuple(_read_form(form, url) for form in body.css("form")[:_MOST_FORMS] if form.css_first(_SENDS))


def _read_form(form: LexborNode, url: str) -> Form:
    fields = [
        ((node.attributes.get("type") or "").lower(), (node.attributes.get("value") or "")[:_LONGEST_VALUE])
        for node in form.css(f":is(input,select,textarea):not({_CAPTCHA})")[:_MOST_FIELDS]
    ]
    return Form(
        resolve((form.attributes.get("action") or "")[:_LONGEST_VALUE], url) or url,
        sum(kind == "password" for kind, _ in fields),
        sum(kind not in _NOT_TYPED_IN for kind, _ in fields),
        tuple(value for kind, value in fields if kind == "hidden"),
        " ".join(value for kind, value in fields if kind in _BUTTONS),
        form.css_first(_CAPTCHA) is not None,
    )
