"""Fill the site with the pages and blog posts that the JSON on standard input holds."""

import json
import shutil
import sys

from django.contrib.auth.models import User
from mezzanine.blog.models import BlogCategory, BlogPost
from mezzanine.generic.models import Keyword
from mezzanine.pages.models import RichTextPage

plan = json.load(sys.stdin)
shutil.copytree("uploads", "media/uploads")

pages = {}
for entry in plan["pages"]:
    parent = pages.get(entry["slug"].rpartition("/")[0])
    pages[entry["slug"]] = RichTextPage.objects.create(parent=parent, **entry)

for entry in plan["posts"]:
    author = User.objects.get_or_create(username=entry["author"])[0]
    post = BlogPost.objects.create(user=author, **entry["fields"])
    post.categories.add(BlogCategory.objects.get_or_create(title=entry["category"])[0])
    post.keywords.create(keyword=Keyword.objects.get_or_create(title=entry["tag"])[0])
    post.comments.create(user_name="Visitor", user_email="v@example.invalid", comment=entry["comment"])
    post.rating.create(value=1 + post.pk % 5)
