from django_settings import *

ROOT_URLCONF = "forum.urls"
LOGIN_URL, LOGIN_REDIRECT_URL = "spirit:user:auth:login", "spirit:index"
ST_SITE_URL = "http://127.0.0.1/"  # only for emails, of which it sends none
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
_PARTS = (
    "core admin search user user.admin user.auth category category.admin topic topic.admin topic.favorite "
    "topic.moderate topic.notification topic.private topic.unread comment comment.bookmark comment.flag "
    "comment.flag.admin comment.history comment.like comment.poll"
)
INSTALLED_APPS += ["django.contrib.humanize", *(f"spirit.{part}" for part in _PARTS.split())]
INSTALLED_APPS += ["djconfig", "haystack"]
MIDDLEWARE += [f"spirit.user.middleware.{name}Middleware" for name in ("Timezone", "LastSeen", "ActiveUser")]
MIDDLEWARE += ["djconfig.middleware.DjConfigMiddleware"]
CONTEXT_PROCESSORS += [f"django.template.context_processors.{name}" for name in ("i18n", "static", "tz")]
CONTEXT_PROCESSORS += ["djconfig.context_processors.config"]
# Each view of a topic writes, and parallel requests must wait for each other.
DATABASES["default"]["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30}
_CACHE = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "TIMEOUT": None}
CACHES = {"default": _CACHE, "st_rate_limit": _CACHE}
HAYSTACK_CONNECTIONS = {
    "default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": "index"}
}
