"""Several workers give what one process gives."""

import shutil
import stat
import subprocess
from collections import Counter

import pytest

from crawlerproject import Job
from crawlerproject.crawling.opening import NotForOneProcess, open_local
from crawlerproject.crawling.run_plan import RunPlan
from tests.end_to_end.workers.conftest import descendants, status_of
from tests.support.crawl import BIN, CHECKOUT, Output, crawler, environment
from tests.support.site import Reply, free_port, page

# With one connection each, a page that waits at the gate keeps its worker from taking another.
EACH_ONE = {"concurrency": 1, "per_host": 8}


def test_one_folder_holds_the_work_of_all_and_every_command_takes_it(crawl, tree, tmp_path):
    out = crawl.out = Output(tmp_path / ("a long name, " * 9) / "out")
    site, same = tree.site, page(text="The same words on two pages. " * 20)
    site.routes |= {"/same": same, "/SAME": same, "/private": page()}
    tree.move_gate(5)
    process = crawl.start(
        tree.start, workers=2, outputs=None, text="all", headers="X-Key: hunter2", **EACH_ONE
    )
    tree.wait_at_gate(out, 2)
    assert not any("hunter2" in command for command in descendants(process.pid).values())
    assert stat.S_IMODE((out / "crawl.redis").stat().st_mode) == 0o700
    assert "in use" in crawl(tree.start, workers=2, status=1).stderr
    with Job(out) as job:
        job.pause()
        assert job.add(site.url("/same"), site.url("/SAME"), site.url("/private")) == 3
        assert job.add_ignore("private") == 1
        assert job.why(site.url("/4"))["path"] == [tree.start, site.url("/4")]
        assert job.status()["paused"]
        tree.move_gate()
        job.resume()
    said = process.communicate(timeout=40)[0]
    assert (process.returncode, said.count("Finished after")) == (0, 1), said
    assert "URLs: 42 done (42 pages), 0 failed, 1 skipped" in said
    assert "41 texts" in said

    tree.paths |= {"/same", "/SAME"}
    tree.assert_whole(out)
    # With a login, /0 is fetched again to see that the first of its links did not act.
    # The other worker also fetches it beforehand, if it takes that link before /0 is committed.
    # A worker that gets the two equal pages in a row checks with an earlier one that no wall is up.
    again = Counter(site.paths) - Counter(tree.paths)
    assert set(site.paths) == tree.paths and again["/0"] in (1, 2, 3)
    assert again.total() - min(again["/0"], 2) <= 1, again
    assert all(hit.headers["X-Key"] == "hunter2" for hit in site.hits if hit.path in tree.paths)
    assert len(list((out / "warc").glob("*.warc.gz"))) == 2
    assert out.reasons(site) == {"/private": "ignored"}
    assert len(out.table("site_map.csv")) == tree.SIZE - 1
    assert out.documents(site)["/7"]["anchor_text"] == ["to /7"]
    assert not any(b"hunter2" in data for name, data in out.files("").items() if name[:5] != "warc/")

    assert "1 URL returned to the queue" in crawler("ignore", out, "remove", 1).stdout
    status = status_of(out)
    assert (status["running"], status["done"], status["queued"], status["docs"]) == (False, 42, 1, 41)
    crawler("export", out, "--jsonl", tmp_path / "texts.jsonl", "--mirror", tmp_path / "mirror")
    assert len((tmp_path / "texts.jsonl").read_text().splitlines()) == 41
    assert out.urls(site)["/private"]["outcome"] == "queued"
    assert not (out / "crawl.redis/socket").exists()


def test_limits_refresh_and_overwrite_as_the_number_of_workers_changes(crawl, tree):
    out = crawl(tree.start, max_pages=7)
    assert "Reached max_pages" in crawl(workers=3, max_pages=20).stdout
    assert (len(tree.site.paths), len(set(tree.site.paths))) == (20, 20)
    assert set(out.reasons().values()) == {"max_pages"}
    assert "with 1 worker\n" in crawl(workers=1, max_pages=0).stderr
    assert len(tree.site.paths) == tree.SIZE
    tree.assert_whole(out)

    tree.edition[9] = 1
    crawl(workers=2, refresh=True)
    assert [(row["url"], row["change"]) for row in out.table("changes.csv")] == [
        (tree.site.url("/9"), "changed")
    ]
    assert all(hit.headers["If-None-Match"] for hit in tree.site.hits[-tree.SIZE :] if hit.path in tree.paths)

    with pytest.raises(NotForOneProcess, match="resume it with `crawler crawl`"):
        open_local(RunPlan({"out": str(out)}))
    shutil.rmtree(out / "crawl.redis/appendonlydir")
    assert "holds the queue of this crawl" in crawl(status=1).stderr
    crawl(tree.start, overwrite="remove", max_pages=1)
    assert (len(out.files()), (out / "crawl.redis").exists()) == (1, False)


def test_a_cookie_that_one_worker_gets_is_sent_by_all(crawl, tree):
    reply = tree.site.routes["*"]
    tree.site.routes["/0"] = lambda hit: Reply(reply(hit).body, headers={"Set-Cookie": "visitor=7"})
    tree.move_gate(1)
    process = crawl.start(tree.start, workers=2, **EACH_ONE)
    tree.wait_at_gate(crawl.out, 2)
    tree.move_gate()
    assert process.wait(100) == 0
    later = [hit for hit in tree.site.hits if hit.path in tree.paths - {"/0"}]
    assert {hit.headers["Cookie"] for hit in later} == {"visitor=7"}
    assert (crawl.out / "cookies.txt").read_text().count("visitor") == 1


def test_workers_join_the_job_on_a_given_redis(crawl, tree, server):
    tree.move_gate(5)
    process = crawl.start(tree.start, workers=2, redis=server.url, job="shop", **EACH_ONE)
    pids = tree.wait_at_gate(crawl.out, 2)
    with Job(redis=server.url, job="shop") as job:
        assert sorted(worker["pid"] for worker in job.status()["workers"]) == sorted(pids)
    tree.move_gate()
    assert process.wait(100) == 0
    tree.assert_whole(crawl.out)
    assert not (crawl.out / "crawl.redis").exists()


def test_a_crawl_that_fetched_nothing_fails(crawl):
    out = crawl(f"http://127.0.0.1:{free_port()}/", workers=2, retries=0, patience=0, status=1)
    assert out.stderr.count("error: ") == 1


def test_refusals_name_their_cause(crawl, tree, tmp_path):
    assert "apt install redis-server" in crawl(tree.start, workers=2, status=1, env={"PATH": tmp_path}).stderr
    assert "not `auto` or a number" in crawl(tree.start, workers="many", status=2).stderr
    assert "leave out `workers`" in crawler("links", tree.start, "--workers=2", status=2).stderr
    command = [BIN / "scrapy", "crawl", "site", f"-aurl={tree.start}", f"-aout={crawl.out}", "-aworkers=2"]
    done = subprocess.run(command, cwd=CHECKOUT, env=environment(), capture_output=True, text=True)
    assert (done.returncode, "only `crawler crawl` can" in done.stderr) == (2, True), done.stderr
    assert not tree.site.hits
    assert not crawl.out.path.exists()
