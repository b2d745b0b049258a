import pytest

from crawlerproject.core.extract.links.extractor import extract_links
from crawlerproject.core.model.links import Need

TEXT = "<p>" + "The kettle is made of copper. " * 10
FILLS = "<div id=list></div><script>list.innerHTML = '<a href=/a>A</a>'</script>"
UNMASKS = "<script>a.href = a.getAttribute('data-to');</script>"
PRODUCT = """<body class="post-{n}"><div class=page><h1 id=product-{n}>Product {n}</h1>{text}
    <div class=more data-id={n}></div></div><script src=/app.js?v={n}></script><script>var n = {n}</script>"""


def signs_of(markup):
    return extract_links("http://h/", markup.encode(), "html", {}).script_signs


@pytest.mark.parametrize(
    ("markup", "need"),
    [
        ("<div id=app></div>", None),
        ('<div id=app></div><script type="application/ld+json">{}</script>', None),
        (f"<noscript>{TEXT}</noscript><script src=a.js></script>", Need.CERTAIN),
        (
            "<h1>The shop of the copper kettle</h1><main>Loading...</main><script src=a.js></script>",
            Need.CERTAIN,
        ),
        ("<h1>The shop of the copper kettle</h1><script src=a.js></script>", Need.LIKELY),
        (f'{TEXT}<div class="wide" id="root"> </div><script src=a.js></script>', Need.LIKELY),
        (f"{TEXT}<script>fetch('/prices')</script>", Need.POSSIBLE),
        (f"{TEXT}<iframe srcdoc='<p>More'></iframe>", Need.UNLIKELY),
        (f"{TEXT}<div><template shadowrootmode=open>More</template></div>", Need.UNLIKELY),
        (TEXT + FILLS, Need.POSSIBLE),
        (f'{TEXT}<div class="more"> </div><script src=a.js></script>', Need.POSSIBLE),
        (f"{TEXT}<script>document.body.append('More')</script>", Need.UNLIKELY),
        (f"{TEXT}<div id=list></div><script>var counted = 1</script>", Need.NONE),
        (f"{TEXT}<script src=a.js></script>", Need.UNLIKELY),
        (f"{TEXT}<script>if (location.origin == 'null') menu.hidden = true</script>", Need.NONE),
        (f"{TEXT}<script>location.hash = '#/start'</script>", Need.UNLIKELY),
        (f"{TEXT}<script>if (x) b.innerHTML = 'show'; else b.innerHTML = 'hide';</script>", Need.NONE),
        (
            f"{TEXT}<script>if (x) b.innerHTML = 'show'; else b.innerHTML = 'In stock';</script>",
            Need.UNLIKELY,
        ),
        (f"{TEXT}<script>b.innerHTML = 'Sold';</script>", Need.UNLIKELY),
        (TEXT + UNMASKS, Need.NONE),
        (f"{TEXT}<a data-to=http://other/a>A</a>{UNMASKS}", Need.NONE),
        (f"""<body onload="fetch('/more')">{TEXT}""", Need.POSSIBLE),
        (f"{TEXT}<a data-to=/a>A</a>{UNMASKS}", Need.UNLIKELY),
    ],
    ids=range(23),
)
def test_how_much_a_page_needs_its_scripts(markup, need):
    assert getattr(signs_of(markup), "need", None) == need


def test_pages_that_differ_in_text_and_numbers_share_a_template():
    first = signs_of(PRODUCT.format(n=2, text=TEXT))
    second = signs_of(PRODUCT.format(n=207, text=f"{TEXT}<table><tr><td><b>Size</b></table><!-- a -->"))
    assert first._replace(files=("/app.js?v=207",)) == second
    assert first.boxes == ("more",)


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("app.js", "shop.js", "scripts"),
        ("var n =", "fetch('/a'); n =", "scripts"),
        ("class=page", "class=list", "layout"),
        ("></div></div>", ">Full</div></div>", "hooks"),
        ("data-id=1", "data-id='a review'", "hooks"),
        ("data-id=1", "data-id=0", "hooks"),
        ("data-id=1", "data-id=1 hx-get='/more'", "hooks"),
        ("data-id=1", "data-id=1 x-on:click.once='go()'", "hooks"),
        ("data-id=1", f"data-id={'QSByZXZpZXcg' * 4}", "hooks"),
        ("var n = 1", "var n = []", "hooks"),
        ("var n = 1", "n = 'A fine kettle'", "hooks"),
    ],
)
def test_other_scripts_or_another_skeleton_make_another_template(old, new, part):
    markup = PRODUCT.format(n=1, text=TEXT)
    assert getattr(signs_of(markup), part) != getattr(signs_of(markup.replace(old, new)), part)


def test_a_script_that_loads_is_known_by_its_calls_and_not_by_its_strings():
    codes = "fetch('/a').then(show)", "fetch('/b(2)').then(show)", "wait().then(() => fetch(1))"
    first, second, third = (signs_of(f"{TEXT}<script>{code}</script>").hooks for code in codes)
    assert first == second != third


def test_a_control_without_a_name_is_known_by_what_it_calls():
    calls = "showAnswer(1)", "showAnswer(2)", "window.print()"
    first, second, third = (signs_of(f'{FILLS}<button onclick="{call}">Go</button>').hooks for call in calls)
    assert first == second != third


def test_a_link_that_runs_code_is_a_control():
    plain, with_link = (
        f"{TEXT}{link}<script src=a.js></script>" for link in ("", '<a href="javascript:pop(7)">')
    )
    assert set(signs_of(with_link).hooks) > set(signs_of(plain).hooks)
    assert signs_of(f"""{TEXT}<a href="javascript:window.open('/note/' + n)">Note</a>""")


def test_the_attributes_of_html_and_svg_make_no_other_template():
    drawing = '<svg aria-label="Oak"><path fill-rule="evenodd"/></svg>'
    assert signs_of(FILLS + TEXT + drawing).hooks == signs_of(FILLS + TEXT).hooks


def test_a_value_without_quotes_ends_at_a_space():
    assert "data-b=nothing" in signs_of(f"<p data-a=1 data-b=0>{FILLS}").hooks


def test_a_random_id_makes_no_template_of_its_own():
    boxes = ("ad-3f9c01ab77de", "ad-0b1e44c9d2f3", "reviews")
    first, second, third = (
        signs_of(f'{TEXT}<div id="{one}"></div><script src=/a.js></script>') for one in boxes
    )
    assert first.hooks == second.hooks != third.hooks
