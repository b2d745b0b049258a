from django_settings import *

ROOT_URLCONF = "orders.urls"
INSTALLED_APPS += ["orders"]
