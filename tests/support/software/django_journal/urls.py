from django.conf import settings
from django.contrib.staticfiles import views as staticfiles
from django.urls import path
from django.views.static import serve
from mezzanine.project_template.project_name import urls as stock

urlpatterns = [
    path("static/<path:path>", staticfiles.serve, {"insecure": True}),
    path("media/<path:path>", serve, {"document_root": settings.MEDIA_ROOT}),
    *stock.urlpatterns,
]
handler404, handler500 = stock.handler404, stock.handler500
