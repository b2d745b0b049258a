"""Mezzanine's template tags, with a local image for Gravatar, which no setting turns off."""

from mezzanine.core.templatetags import mezzanine_tags

register = mezzanine_tags.register


@register.simple_tag
def gravatar_url(email, size=32):
    return "/media/uploads/root.png"


# The administrator's list of comments calls the function without a template.
mezzanine_tags.gravatar_url = gravatar_url
