"""A known program's rules in a crawl."""

import shlex

from tests.support.crawl import crawler
from tests.support.site import page


def generator(name):
    return f'<meta name="generator" content="{name}">'


def test_rules_stay_with_their_program_and_untried_ones_only_reorder(serve, crawl):
    routes = {
        "/": generator("WordPress 6") + page("/oak/feed/", "/app/feed/", "/app/", "/forum/"),
        "/app/": page(text="Another program"),
        "/forum/": generator("Discourse 3") + page("/forum/t/oak/7/print", "/forum/t/oak/7"),
        "/forum/t/oak/7": page("/forum/t/elm/8", text="Oaks"),
    }
    site = serve({**routes, "*": lambda hit: page(text=hit.path[::-1])})
    assert crawl(site.url(), concurrency=1).reasons(site) == {"/oak/feed/": "junk"}
    assert site.paths.index("/forum/t/oak/7/print") > site.paths.index("/forum/t/elm/8")


def test_old_versions_are_named_as_content_with_the_command_that_fetches_them(serve, crawl):
    view = "/index.php?title=Oak&{}".format
    routes = {
        "/": generator("MediaWiki 1.39") + page(view("action=history"), view("action=edit")),
        view("action=history"): page(view("oldid=1"), view("diff=prev&oldid=1")),
        view("oldid=1"): page(text="The first draft"),
    }
    site = serve(routes)
    advice = crawl(site.url()).stdout.partition("Old versions are content too")[2].partition("\n")[0]
    for command in advice.partition(": ")[2].split(" && "):
        crawler(*shlex.split(command)[1:])
    assert site.paths == list(routes)


def test_a_printed_command_comes_with_the_secrets_that_it_needs(serve, crawl):
    site = serve({"/": generator("MediaWiki 1.39") + page("/index.php?title=Oak&action=history")})
    assert "give headers again" in crawl(site.url(), headers="Authorization: Bearer 0123456789abcdef").stdout
