from django.urls import include, path
from django.views.static import serve

urlpatterns = [
    path("media/<path:path>", serve, {"document_root": "uploads"}),
    path("", include("spirit.urls")),
]
