"""Fill the forums with what the JSON on standard input holds."""

import json
import sys
from pathlib import Path

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from machina.apps.forum.models import Forum
from machina.apps.forum_conversation.forum_attachments.models import Attachment
from machina.apps.forum_conversation.models import Post, Topic
from machina.apps.forum_permission.models import ForumPermission, UserForumPermission

plan = json.load(sys.stdin)
users = {name: User.objects.get_or_create(username=name)[0] for name in plan["members"]}
forums = {name: Forum.objects.create(name=name, type=Forum.FORUM_POST) for name in plan["forums"]}
for right in ForumPermission.objects.filter(codename__in=plan["rights_of_visitors"]):
    UserForumPermission.objects.create(permission=right, anonymous_user=True, has_perm=True)

for thread in plan["topics"]:
    topic = Topic.objects.create(
        forum=forums[thread["forum"]],
        poster=users[thread["posts"][0]["member"]],
        subject=thread["title"],
        type=Topic.TOPIC_POST,
        status=Topic.TOPIC_LOCKED if thread["is_locked"] else Topic.TOPIC_UNLOCKED,
    )
    for number, entry in enumerate(thread["posts"]):
        poster, subject = users[entry["member"]], "Re: " * bool(number) + thread["title"]
        post = Post(topic=topic, poster=poster, subject=subject, content=entry["text"])
        if reason := entry.get("edited"):
            post.update_reason, post.updated_by, post.updates_count = reason, poster, 1
        post.save()
    for path in map(Path, thread["files"]):
        Attachment.objects.create(post=post, file=ContentFile(path.read_bytes(), path.name))
