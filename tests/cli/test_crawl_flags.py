import re
import shlex

import pytest

from crawlerproject.cli.crawl_flags import parse_crawl_arguments
from crawlerproject.cli.crawl_help import full_help, help_on
from crawlerproject.core.options import OPTIONS, gather_options
from crawlerproject.errors import UsageError
from crawlerproject.version import __version__


def parse(line):
    return parse_crawl_arguments(shlex.split(line))


def test_urls_may_stand_between_flags():
    line = "a.test --flat b.test --max_depth=3 -o dir --no-robots --wait off --config c.toml -- c.test"
    assert parse(line) == (
        {
            "url": ["a.test", "b.test", "c.test"],
            "flat": True,
            "max_depth": "3",
            "out": "dir",
            "robots": False,
            "wait": False,
            "config": "c.toml",
        },
        {},
    )
    assert parse("") == ({}, {})


def test_settings_are_given_as_to_scrapy():
    assert parse("-s A=b=c -sB= --set C=1 --set=C=2") == ({}, {"A": "b=c", "B": "", "C": "2"})


def test_lists_add_up_and_rules_keep_their_order(tmp_path):
    (tmp_path / "rules").write_text("hostname c.test 4")
    line = (
        "--priority-scheme ftp -1 --deny -old$ --priority-regex 'a b' 2 --types image,video --deny 'x,y' "
        f"--priority-rules @{tmp_path}/rules --priority-domain B.test -3 --types 1 --headers 'A: b'"
    )
    assert gather_options(*parse(line)) == {
        "priority_rules": (
            *(("scheme", "ftp", -1), ("regex", "a b", 2)),
            *(("hostname", "c.test", 4), ("domain", "b.test", -3)),
        ),
        "deny": ("-old$", "x,y"),
        "types": ("image", "video", "text"),
        "headers": (("A", "b"),),
    }


def test_every_option_has_its_flag():
    for name, option in OPTIONS.items():
        assert parse(f"{option.flag} 1")[0].keys() == {name}
        assert f"{option.flag[2:]} " in full_help().replace("\n", " ")
        assert f"{option.flag[2:]} " in help_on(name).replace("\n", " ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--max-dep 3", "unknown flag '--max-dep'; did you mean --max-depth?"),
        ("--header=hunter2", "unknown flag '--header'; did you mean --headers?"),
        ("--no-robot", "did you mean --no-robots?"),
        ("--insecure", "did you mean --no-verify-tls?"),
        ("--priority-host a.test 1", "did you mean --priority-hostname?"),
        ("--versoin", "did you mean --version?"),
        ("-x", "see crawler crawl --help"),
        ("--out --flat", "--out needs a value"),
        ("--priority-regex a", "PATTERN NUMBER"),
        ("--flat=maybe", "neither on nor off"),
        ("--no-flat=1", "takes no value"),
        ("-s DEPTH_LIMIT", "NAME=VALUE"),
        ("max_depth=3", "write --max-depth VALUE"),
        ("--config a --config b", "only once"),
        ("a.test --suffixes pdf --flat jpg", "'jpg' is not a URL"),
        ("a.test --wait 0.5", "--delay"),
        ("site", "a host with no dot"),
        (shlex.quote(__file__), "use --seeds"),
        ("a.test --mirror", "crawler export"),
    ],
)
def test_bad_usage(line, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        parse(line)


def printed(capsys, line):
    with pytest.raises(SystemExit) as caught:
        parse(line)
    assert caught.value.code == 0
    return capsys.readouterr().out


def test_help_fits_a_screen_and_its_examples_parse(capsys):
    text = printed(capsys, "a.test --help")
    lines = text.splitlines()
    assert max(map(len, lines)) < 80 and len(lines) <= 30
    assert "--help-all" in text and "--max-pages N" in text and "--lease" not in text
    examples = [line for line in lines if line.startswith("  crawler crawl")]
    assert examples
    for example in examples:
        assert gather_options(*parse_crawl_arguments(shlex.split(example, comments=True)[2:]))
    assert printed(capsys, "--help a.test") == text


def test_the_rest_of_the_help_comes_on_request(capsys):
    lines = printed(capsys, "--help-all").splitlines()
    assert max(map(len, lines)) < 80
    assert {f"{option.group}:" for option in OPTIONS.values()} <= set(lines)

    def flags(line):
        return re.findall(r"(?m)^  --(\S+)", printed(capsys, line))

    assert flags("--help JavaScript") == [
        "render",
        "browser",
        "render-posts",
        "[no-]clicks",
        "[no-]screenshots",
    ]
    assert flags("-h --no-verify-tls") == flags("--help=verify_tls") == ["[no-]verify-tls"]


def test_version(capsys):
    assert printed(capsys, "--version") == f"crawlerproject {__version__}\n"


@pytest.mark.parametrize("url", ["a.test", "localhost:8000/a", "https://a.test/", "[::1]:80", "//a.test"])
def test_a_lists_flag_takes_the_words_up_to_a_url(url):
    line = f"--allow /a/ /b/ '\\.pdf$' {url} --headers 'A: b' 'Referer: http://a.test/'"
    expected = {"allow": ["/a/", "/b/", r"\.pdf$"], "headers": ["A: b", "Referer: http://a.test/"]}
    assert parse_crawl_arguments(shlex.split(line))[0] == expected | {"url": [url]}
