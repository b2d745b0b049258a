"""The crawl's rules hold for the requests that a page makes."""

import select
import socket
from itertools import pairwise

import pytest

from tests.support.browser import chromium_path
from tests.support.scripted import ARTICLE, data, script, shell
from tests.support.site import Reply, in_turn, page, redirect


@pytest.mark.parametrize("is_whole", [False, True], ids=["the default", "the whole Chromium"])
def test_no_connection_leaves_the_browser(serve, crawl, is_whole):
    with socket.create_server(("127.0.0.2", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        other = "{}:{}".format(*tcp.getsockname())
        head = f"""<link rel=preconnect href=http://{other}><link rel=prefetch href=http://{other}/p>
            <link rel=stylesheet href=http://{other}/s.css><script type=speculationrules>
            {{"prefetch": [{{"urls": ["http://{other}/a"]}}], "prerender": [{{"urls": ["http://{other}/b"]}}]}}</script>"""
        ways = f"""
            const url = "http://{other}/";
            for (const attempt of [
                () => fetch(url), () => fetch("/leads-out"),
                () => fetch(url, {{keepalive: true, method: "POST"}}),
                () => new WebSocket("ws://{other}/"), () => new EventSource(url), () => open(url),
                () => new WebTransport("https://{other}/"), () => navigator.sendBeacon(url, "x"),
                () => new Worker("/worker.js"), () => new SharedWorker("/worker.js"),
                () => navigator.serviceWorker.register("/worker.js"),
                () => show(`<img src=${{url}}i><iframe src=${{url}}f></iframe>`),
                () => show(`<video src=${{url}}v autoplay></video>`),
                () => onpagehide = () => navigator.sendBeacon(url),
                () => {{
                    const turn = {{urls: "turn:{other}?transport=tcp", username: "u", credential: "c"}};
                    const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:{other}"}}, turn]}});
                    peer.createDataChannel("d");
                    peer.setLocalDescription();
                }},
            ]) try {{ attempt(); }} catch {{}}
            setTimeout(() => show("All were tried"), 700);"""
        site = serve({
            "/": shell(ways, head=head),
            "/leads-out": redirect(f"http://{other}/r"),
            "/worker.js": script(f"fetch('http://{other}/w'); new WebSocket('ws://{other}/w')"),
        })  # fmt: skip
        options = {"browser": chromium_path()} if is_whole else {}
        out = crawl(site.url(), outside_files=False, outputs="content,sitemap", text="all", **options)
        assert "All were tried" in out.documents(site)["/"]["text"]
        assert select.select([tcp, udp], [], [], 0)[0] == []
    assert out.reasons()[f"http://{other}/r"] == "out_of_scope"


def test_robots_deny_actions_and_sizes(serve, crawl):
    cors = {"Access-Control-Allow-Origin": "*"}
    cdn = serve(
        {"/robots.txt": "User-agent: *\nDisallow: /closed", "*": data("cdn", headers=cors)}, host="127.0.0.2"
    )
    asked = [
        "/private/a",
        "/denied",
        "/cart/add?id=1",
        "/large",
        cdn.url("/closed"),
        cdn.url("/open"),
        "/fine",
    ]
    code = f"""for (const url of {asked}) show(`<p>${{await get(url)}}</p>`);
        show(`<p>${{await get("/item", {{method: "DELETE"}})}}</p>`);
        show(`<p>${{await get("{cdn.url("/open")}", {{method: "POST"}})}}`);"""
    site = serve({
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/": shell(code),
        "/large": data("x" * 5000),
        "*": data("sent"),
    })  # fmt: skip
    out = crawl(site.url(), deny="/denied", max_size=1000, outputs="content,files", text="all")
    shown = out.documents(site)["/"]["text"].split()
    assert shown == [*["refused"] * 5, "cdn", "sent", "refused", "refused"]
    assert set(site.paths) == {"/", "/large", "/fine"}
    assert [hit.path for hit in cdn.hits] == ["/robots.txt", "/open"]
    assert cdn.hits[0].headers["User-Agent"] == site.hits[0].headers["User-Agent"]
    assert out.reasons(site) == {
        "/": "partly_rendered",
        "/private/a": "robots",
        "/denied": "denied",
        "/cart/add?id=1": "action",
        "/large": "max_size",
        cdn.url("/closed"): "robots",
    }


def test_a_private_address_is_refused_with_its_robots_txt(serve, crawl):
    inner = serve({"*": data("secret")}, host="127.0.0.2")
    site = serve({"/": shell(f"show(await get('{inner.url()}'))")})
    out = crawl(site.url(), private_addresses="refuse")
    assert inner.hits == [] and out.reasons()[inner.url()] == "private_address"


@pytest.mark.parametrize(("options", "is_sent"), [({}, False), ({"render_posts": "allow"}, True)])
def test_cookies_go_both_ways_and_a_login_stops_posts(serve, crawl, options, is_sent):
    code = """document.cookie = "script=2"; document.cookie = "session=0";
        await get("/data"); await get("/post", {method: "POST"});
        show(`<p>[${document.cookie}]</p><a href=/next>next</a>`); document.cookie = "last=4";"""
    site = serve({
        "/": Reply(shell(code), headers={"Set-Cookie": "session=1; HttpOnly"}),
        "/data": data("{}", headers={"Set-Cookie": "data=3"}),
        "*": page(text=ARTICLE),
    })  # fmt: skip
    out = crawl(site.url(), headers="X-Key: k", outputs="content", text="all", **options)
    cookies = {hit.path: set(hit.headers.get("Cookie", "").split("; ")) for hit in site.hits}
    assert cookies["/data"] == {"session=1", "script=2"}
    assert cookies["/next"] == {"session=1", "script=2", "data=3", "last=4"}
    assert "[script=2; data=3]" in out.documents(site)["/"]["text"]
    assert {hit.headers["X-Key"] for hit in site.hits} == {"k"}
    assert ("/post" in site.paths) == is_sent


def busy_sites(serve, pages, wait):
    cors = {"Access-Control-Allow-Origin": "*"}
    cdn = serve({"*": data("{}", headers=cors)}, host="127.0.0.2", wait=wait)
    code = f"""const urls = [1, 2, 3].flatMap(n =>
            ["", "{cdn.origin}"].map(host => `${{host}}/data${{location.pathname}}/${{n}}`));
        show((await Promise.all(urls.map(url => get(url)))).join(" "));"""
    scripted, plain = ([f"/{kind}{number}" for number in range(pages)] for kind in ("app", "plain"))
    files = [cdn.url(f"/file{number}.zip") for number in range(pages)]
    routes = {
        "/": page(*(path for pair in zip(scripted, plain, files, strict=True) for path in pair)),
        **dict.fromkeys(scripted, shell(code)),
        **{path: page(text=path) for path in plain},
        "*": data("{}"),
    }
    return serve(routes, wait=wait), cdn


@pytest.mark.parametrize("per_host", [1, 3])
def test_the_connection_limit_holds_for_every_host(serve, crawl, per_host):
    site, cdn = busy_sites(serve, 5, wait=0.03)
    out = crawl(site.url(), per_host=per_host)
    assert (site.most_busy, cdn.most_busy) == (per_host, per_host)
    assert len(site.paths) == len(set(site.paths)) == 26 and len(cdn.paths) == 20
    assert out.reasons() == {}


def test_the_delay_holds_for_every_host(serve, crawl):
    site, cdn = busy_sites(serve, 2, wait=0)
    out = crawl(site.url(), delay="150ms")
    assert (len(site.paths), len(cdn.paths), out.reasons()) == (11, 8, {})
    for host in (site, cdn):
        # A busy machine may stamp a request late.
        assert min(later.time - earlier.time for earlier, later in pairwise(host.hits)) > 0.1


def test_a_script_that_fails_for_a_while_is_waited_for(serve, crawl):
    code = script("app.textContent = 'It came at last'")
    site = serve({
        "/": "<div id=app></div><script src=/app.js></script>",
        "/app.js": in_turn(*[Reply(status=500)] * 4, code),
    })  # fmt: skip
    out = crawl(site.url(), outputs="content")
    assert out.documents(site)["/"]["text"].strip() == "It came at last"


def test_posts_can_be_refused_without_a_login(serve, crawl):
    site = serve({"/": shell('show(await get("/post", {method: "POST"}))'), "/post": data("sent")})
    crawl(site.url(), render_posts="refuse")
    assert site.paths == ["/"]


def test_every_page_that_shared_a_wall_in_place_of_its_script_is_tried_again(serve, crawl):
    paths = [f"/room/{name}" for name in ("attic", "barn", "cellar", "dairy")]
    code = Reply("root.textContent = `Here is ${location.pathname}, with its tools.`", type="text/javascript")
    site = serve({
        "/": page(*paths),
        "/app.js": in_turn(Reply("<title>Maintenance</title><p>Back soon.", wait=1), code),
        **dict.fromkeys(paths, "<title>App</title><div id=root></div><script src=/app.js></script>"),
    })  # fmt: skip
    documents = crawl(site.url(), outputs="content", text="all").documents(site)
    assert [path for path in paths if f"Here is {path}" not in documents.get(path, {}).get("text", "")] == []
