from django_settings import *
from machina import MACHINA_MAIN_STATIC_DIR, MACHINA_MAIN_TEMPLATE_DIR

ROOT_URLCONF = "board.urls"
LOGIN_REDIRECT_URL = "/"
_PARTS = (
    "forum forum_conversation forum_conversation.forum_attachments forum_conversation.forum_polls "
    "forum_feeds forum_moderation forum_search forum_tracking forum_member forum_permission"
)
INSTALLED_APPS += ["mptt", "haystack", "widget_tweaks", "machina"]
INSTALLED_APPS += [f"machina.apps.{part}" for part in _PARTS.split()]
MIDDLEWARE += ["machina.apps.forum_permission.middleware.ForumPermissionMiddleware"]
CONTEXT_PROCESSORS += ["machina.core.context_processors.metadata"]
TEMPLATES[0]["DIRS"] = ["board/templates", MACHINA_MAIN_TEMPLATE_DIR]
STATICFILES_DIRS = [MACHINA_MAIN_STATIC_DIR]
_CACHE = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES = {"default": _CACHE, "machina_attachments": _CACHE}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
