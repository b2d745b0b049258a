from django_settings import *

ROOT_URLCONF = "archive.urls"
SITE_ID = 1
USE_TZ, TIME_ZONE = True, "UTC"
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_URL = "account_login", "hk_root", "account_logout"
_APPS = (
    "hyperkitty django_mailman3 django.contrib.sites rest_framework django_gravatar compressor haystack "
    "django_extensions django_q allauth allauth.account allauth.socialaccount"
)
INSTALLED_APPS = _APPS.split() + INSTALLED_APPS
MIDDLEWARE += ["django_mailman3.middleware.TimezoneMiddleware"]
CONTEXT_PROCESSORS += ["django_mailman3.context_processors.common", "hyperkitty.context_processors.common"]
STATIC_ROOT = "static"
COMPRESS_ENABLED = False
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
Q_CLUSTER = {"orm": "default", "sync": True, "timeout": 30, "retry": 60}
HYPERKITTY_ENABLE_GRAVATAR = False
# There is no Mailman behind the archive. With a URL that has no scheme, HyperKitty opens no connection.
MAILMAN_REST_API_URL = MAILMAN_REST_API_USER = MAILMAN_REST_API_PASS = "none"
