"""Fill the forum with what the JSON on standard input holds."""

import json
import sys

from django.contrib.auth.models import User
from spirit.category.models import Category
from spirit.comment.like.models import CommentLike
from spirit.comment.models import Comment
from spirit.comment.utils import comment_posted, post_comment_update, pre_comment_update
from spirit.core.utils.markdown import Markdown
from spirit.topic.models import Topic

plan = json.load(sys.stdin)
users = {name: User.objects.get_or_create(username=name)[0] for name in plan["members"]}
Category.objects.filter(is_private=False).delete()
categories = {name: Category.objects.create(pk=pk, title=name) for name, pk in plan["categories"].items()}

for thread in plan["topics"]:
    starter, category = users[thread["posts"][0]["member"]], categories[thread["forum"]]
    topic = Topic.objects.create(
        user=starter, category=category, title=thread["title"], is_closed=thread["is_closed"]
    )
    for post in thread["posts"]:
        text, user = post["text"], users[post["member"]]
        comment = Comment.objects.create(
            user=user, topic=topic, comment=text, comment_html=Markdown().render(text)
        )
        comment_posted(comment, mentions=None)
        if addition := post.get("addition"):
            pre_comment_update(comment)
            comment.comment += f" {addition}"
            comment.comment_html = Markdown().render(comment.comment)
            comment.save()
            post_comment_update(comment)
        if fan := post.get("liked_by"):
            CommentLike.objects.create(user=users[fan], comment=comment)
            comment.increase_likes_count()
