"""Words that name a command, in a URL or in a link's text. They raise a suspicion, and prove nothing."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from crawlerproject.core.urls.normal import Parts

_LOGOUT = re.compile(
    r"(?:log|sign) ?(?:me )?(?:out|off)|abmeld(?:en|ung)|ausloggen|d[eé]connexion|d[eé]connecter|disconnect"
    r"|uitloggen|afmelden|cerrar ?sesi[oó]n|desconectar|disconnetti|wyloguj|logg?a? ?u[td]|выход|выйти"
    r"|ログアウト|退出登录|登出|로그아웃"
)
_VERBS = frozenset(
    """delete del remove destroy trash untrash purge erase spam unspam approve unapprove reject ban unban
    activate deactivate disable enable uninstall revoke reset cancel subscribe unsubscribe unwatch unfollow
    unlike upvote downvote vote toggle publish unpublish revert rollback restore mark löschen loeschen
    entfernen supprimer eliminar borrar elimina excluir verwijderen удалить 削除 删除""".split()
)
# The words that may stand beside a verb in the name of an action. A longer phrase is an article's title.
_OBJECTS = frozenset(
    """all my me this do as to from now move confirm permanently read unread user account session item post
    comment file page message thread topic entry selected""".split()
)
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SCRIPT_SUFFIX = re.compile(r"\.(?:php\d?|aspx?|as[hm]x|js[fp]|cfm|cgi|p[ly]|do|action|[psx]?html?)$", re.I)
# Parameters whose value names a command. Another's value, as in ?q=delete, is only data.
COMMAND_NAMES = re.compile(
    r"(?:.*action|.*cmd|command|do|op|act|task|mode|func|function|method|event|_?m|a|r|page|route)\d?"
)
_LONGEST_LABEL = 30


def words_of(text: str) -> list[str]:
    return _WORD.findall(_CAMEL_CASE.sub(" ", text).lower())


def name_in(segment: str) -> str:
    """A path segment without the suffix of a script or page."""
    return _SCRIPT_SUFFIX.sub("", segment)


def says_log_out(text: str) -> bool:
    return _LOGOUT.search(" ".join(words_of(text))) is not None


def mentions_command(text: str) -> bool:
    """Whether any word of a text, however long, is a command."""
    return says_log_out(text) or not _VERBS.isdisjoint(words_of(text))


def names_command(text: str, free_words: int = 1) -> bool:
    """Whether a short label, path segment or parameter is a command such as `logOff` or `delete_comment`."""
    if len(text) > _LONGEST_LABEL:
        return False
    words = words_of(text)
    others = _LOGOUT.sub("", " ".join(words), count=1).split()
    if others == words:
        if _VERBS.isdisjoint(words):
            return False
        others = [word for word in words if word not in _VERBS]
    return len(others) <= free_words or _OBJECTS.issuperset(others)


@lru_cache(maxsize=4096)
def is_command_label(text: str) -> bool:
    """Whether a link's text is a command such as "Log out" or "Delete this file", and not a title."""
    return names_command(text, free_words=0)


def commands_in_path(parts: Parts) -> list[str]:
    return list(filter(names_command, (name_in(unquote(part)) for part in parts.path.split("/"))))


def commands_in_query(parts: Parts) -> list[str]:
    """The names of parameters, and the values of those that choose a command."""
    labels = []
    for name, value in parse_qsl(parts.query or "", keep_blank_values=True):
        labels += [name, *value.split("/")] if COMMAND_NAMES.fullmatch(name.lower()) else [name]
    return list(filter(names_command, labels))
