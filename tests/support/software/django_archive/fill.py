"""Archive the threads that the JSON on standard input holds, and give the administrator things to lose."""

import json
import mimetypes
import sys
from email.message import EmailMessage
from pathlib import Path

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from hyperkitty.lib.incoming import add_to_list
from hyperkitty.models import Favorite, Tag, Tagging, Thread

for mail in json.load(sys.stdin):
    message = EmailMessage()
    for name, value in mail["headers"].items():
        message[name] = value
    message.set_content(mail["text"])
    for path in map(Path, mail["files"]):
        kind, subtype = mimetypes.guess_type(path)[0].split("/")
        message.add_attachment(path.read_bytes(), kind, subtype, filename=path.name)
    add_to_list(mail["headers"]["To"], message)

admin = User.objects.get()
EmailAddress.objects.create(user=admin, email=admin.email, verified=True, primary=True)
tag = Tag.objects.create(name="urgent")
for thread in Thread.objects.order_by("pk")[:3]:
    thread.starting_email.vote(1, admin)
    Favorite.objects.create(thread=thread, user=admin)
    Tagging.objects.create(thread=thread, user=admin, tag=tag)
