from django_settings import *

ROOT_URLCONF = "handbook.urls"
SITE_ID = 1
LOGIN_URL, LOGIN_REDIRECT_URL = "/_accounts/login/", "/"
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize"]
INSTALLED_APPS += ["django_nyt", "mptt", "sekizai", "sorl.thumbnail", "wiki"]
INSTALLED_APPS += [f"wiki.plugins.{name}" for name in ("attachments", "notifications", "images", "macros")]
CONTEXT_PROCESSORS += ["sekizai.context_processors.sekizai"]
WIKI_ATTACHMENTS_EXTENSIONS = ["txt", "png"]
