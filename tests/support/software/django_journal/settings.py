from pathlib import Path

from django_settings import *
from mezzanine.project_template.project_name.settings import *

ROOT_URLCONF = "journal.urls"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path("site.db").absolute()}}
MEDIA_ROOT = str(Path("media").absolute())
NEVERCACHE_KEY = SECRET_KEY
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
TEMPLATES[0]["OPTIONS"].setdefault("libraries", {})["mezzanine_tags"] = "journal.tags"
