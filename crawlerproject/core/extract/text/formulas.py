"""Formulas, superscripts and subscripts as one line of text."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

_TEX_WRAPPER = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_PICTURE_WORDS = ("math", "tex", "latex", "formula", "equation", "emoji")
_PICTURE_OF_TEXT = re.compile(rf"\b(?:{'|'.join(_PICTURE_WORDS)})\b")
_FORMULA_SIGNS = re.compile(r"\\[A-Za-z]{2}|[\w)}]\^[\w({+-]|^\S{1,12} = \S|^[A-Za-z]=\S")
_ONE_TERM = re.compile(r"[-+−]?\d+(?:\.\d+)?|\w+|\W")
# Ordinals, marks and bracketed note numbers read the same on the line.
_NOT_AN_EXPONENT = re.compile(r"\W*|\[.*\]|\(.*\)|st|nd|rd|th|er|re|ème|TM|SM", re.DOTALL)
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_OPERATORS = {
    "msup": "^",
    "mover": "^",
    "msub": "_",
    "munder": "_",
    "msubsup": "_^",
    "munderover": "_^",
    "mfrac": "/",
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_MAX_DEPTH = 40
_MAX_CLASS_CHARS = 300


def superscript(text: str) -> tuple[str, str]:
    """What to write before and after raised text, so that 10³ does not read 103."""
    if _NOT_AN_EXPONENT.fullmatch(text):
        return "", ""
    return ("^", "") if _ONE_TERM.fullmatch(text) else ("^(", ")")


def subscript(text: str) -> str:
    if not text or (text.isascii() and text.isdigit()):
        return text.translate(_SUBSCRIPT_DIGITS)
    return f"_{_grouped(text)}"


def tex_source(text: str) -> str:
    text = " ".join(text.split())
    wrapped = _TEX_WRAPPER.fullmatch(text)
    return wrapped[1].strip() if wrapped else text


def is_picture_of_text(alt: str, classes: str) -> bool:
    """Tell whether an image's `alt` is part of the sentence, as a formula's or an emoji's is."""
    if _names_a_picture_of_text(classes[:_MAX_CLASS_CHARS]):
        return True
    return ("\\" in alt or "^" in alt or "=" in alt) and _FORMULA_SIGNS.search(alt) is not None


@lru_cache(maxsize=256)
def _names_a_picture_of_text(classes: str) -> bool:
    names = classes.lower()
    # Looking for plain strings first turns away nearly all pictures, in a tenth of the time.
    return any(map(names.__contains__, _PICTURE_WORDS)) and _PICTURE_OF_TEXT.search(names) is not None


def mathml_text(math: LexborNode) -> str:
    """The TeX that the formula was made from if the page has it, or else its symbols in a row."""
    return tex_source(math.attributes.get("alttext") or _linear(math, 0))


def _linear(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > _MAX_DEPTH:
        return node.text().strip()
    if tag == "semantics":
        sources = (child for child in children if "tex" in (child.attributes.get("encoding") or "").lower())
        return _linear(next(sources, children[0]), depth + 1)
    parts = [
        _linear(child, depth + 1) for child in children if not (child.tag or "").startswith("annotation")
    ]
    if len(operators := _OPERATORS.get(tag, "")) == len(parts) - 1 > 0:
        return _grouped(parts[0]) + "".join(map(str.__add__, operators, map(_grouped, parts[1:])))
    if tag == "mroot" and len(parts) == 2:
        return f"{_grouped(parts[0])}^(1/{parts[1]})"
    text = _SEPARATORS.get(tag, "").join(parts)
    return f"√({text})" if tag == "msqrt" else f"({text})" if tag in ("mfenced", "mtable") else text


def _grouped(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
