"""Fill the wiki with the articles that the JSON on standard input holds, parents first."""

import json
import sys
from pathlib import Path

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from wiki.models import ArticleRevision, URLPath
from wiki.plugins.attachments.models import Attachment, AttachmentRevision

admin = User.objects.get()
for page in json.load(sys.stdin):
    first, *later = page["revisions"]
    fields = {"title": page["title"], "user": admin}
    if page["path"]:
        parent, _, slug = page["path"].rstrip("/").rpartition("/")
        place = URLPath.create_urlpath(URLPath.get_by_path(parent), slug, content=first, **fields)
    else:
        place = URLPath.create_root(content=first, **fields)
    for text in later:
        place.article.add_revision(ArticleRevision(content=text, user_message="Add a sentence", **fields))
    for path in map(Path, page["files"]):
        attachment = Attachment.objects.create(article=place.article, original_filename=path.name)
        attachment.articles.add(place.article)
        upload = ContentFile(path.read_bytes(), path.name)
        AttachmentRevision.objects.create(attachment=attachment, file=upload, user=admin)
