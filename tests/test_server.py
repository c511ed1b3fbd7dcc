import asyncio
import json
import logging
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest
import uvicorn

from fairseq_detg import DetgError, Translator
from fairseq_detg.server import api, arguments, downloads, guard
from fairseq_detg.server.refusal import (
    MAX_BODY_BYTES,
    MAX_FILE_BYTES,
    MAX_TEXT_CHARACTERS,
    MAX_TEXTS,
    Refusal,
)
from fairseq_detg.server.systems import Systems
from fairseq_detg.server.workers import Workers

PAIR = {"source": "zh", "target": "en"}
KEY = "a key of enough characters"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}
MULTIPART = {"Content-Type": "multipart/form-data; boundary=B"}
TEA, CAT = "我喜欢喝茶。", "他有一只猫。"
UNENDING = "http://example.org/" + "a" * 30_000  # no sentence can be cut out of it


class Reply(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client(NamedTuple):
    port: int

    def send(self, path, body=None, headers=(), method=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            method = method or ("GET" if body is None else "POST")
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def post(self, path, headers=(), **values):
        return self.send(path, json.dumps(PAIR | values), JSON | dict(headers))

    def translate(self, q, **values):
        return self.post("/translate", q=q, **values).json["translatedText"]

    def upload(self, name, data):
        fields = [(f'"{name}"', value.encode()) for name, value in PAIR.items()]
        parts = [
            f"--B\r\nContent-Disposition: form-data; name={field}\r\n\r\n".encode() + value
            for field, value in [*fields, (f'"file"; filename="{name}"', data)]
        ]
        return self.send("/translate_file", b"\r\n".join([*parts, b"--B--"]), MULTIPART)


@contextmanager
def serving(translators, **options):
    """On a thread. The socket listens already, so a client need not wait for the start."""
    app = api.make_app(translators, 2, **options)
    settings = {"interface": "asgi3", "lifespan": "off", "ws": "none", "access_log": False}
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, **settings))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = Client(listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


def relabelled(system, folder, **codes):
    """A copy of the system that claims other languages."""
    path = shutil.copytree(system, folder) / "system.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | codes), "utf-8")
    return Translator.load(folder)


@pytest.fixture(scope="module")
def translator(fast):
    return Translator.load(fast, check_tags=False)


@pytest.fixture(scope="module")
def client(translator):
    with serving([translator], hosts=["Detg.test"], origins=["https://cat.test"]) as client:
        yield client


def test_command_serves_with_a_key_and_logs_no_text(system, translator, tmp_path):
    (glossary := tmp_path / "terms.tsv").write_text("猫\tmoggy\n", "utf-8")
    command = [Path(sys.executable).parent / "detg", "serve", system, "--port", "0"]
    command += ["--glossary", glossary]
    environment = os.environ | {"DETG_API_KEY": KEY}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            started = next(line for line in process.stderr if "serving on" in line)
            client = Client(int(re.search(r"http://127\.0\.0\.1:(\d+)", started)[1]))
            assert [client.translate(TEA, api_key=KEY)] == translator.translate([TEA])
            assert "moggy" in client.translate(CAT, api_key=KEY)
            assert client.post("/translate", {"Authorization": f"Bearer {KEY}"}, q=TEA)[0] == 200
            for route in [
                "translate",
                "translate_file",
                "detect",
                "explain",
                "learn",
                "undo",
                "corrections",
            ]:
                for given in ({}, {"api_key": "钥匙"}, {"api_key": [KEY]}):
                    assert client.post(f"/{route}", q=TEA, **given).status == 403
            query = urlencode(PAIR | {"q": "secret", "api_key": KEY})
            assert client.send(f"/translate?{query}", b"").status == 200
            assert client.send("/translate", b"secret", MULTIPART).status == 400
            assert client.post("/learn", q=TEA, s="Secret.", api_key=KEY).status == 200
            assert client.send("/health").json == {"status": "ok"}
            assert client.send("/frontend/settings").json["keyRequired"]
        finally:
            process.terminate()
        assert process.stderr.read() == ""


def test_command_refuses_what_is_unsafe_or_impossible(detg, fast, tmp_path, monkeypatch):
    monkeypatch.setenv("DETG_API_KEY", "short")
    (empty := tmp_path / "key").touch()
    # There is no such system, so nothing would listen even if a check were missing.
    assert "needs a key" in detg("serve", tmp_path, "--host", "0.0.0.0", fails=True)
    assert "holds no key" in detg("serve", tmp_path, "--key-file", empty, fails=True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "cannot listen" in detg("serve", fast, "--port", port, fails=True)


def test_json_and_forms_give_the_same_translation(client, translator):
    expected = {"translatedText": translator.translate([TEA])[0]}
    assert client.post("/translate", q=TEA, format=None, alternatives=None).json == expected
    assert client.send("/translate", urlencode(PAIR | {"q": TEA}), FORM).json == expected
    unescaped = f"q={TEA}&source=zh-Hans&target=en-GB&alternatives=".encode()
    assert client.send("/translate", unescaped, FORM).json == expected


def test_lists_paragraphs_and_html_keep_their_shape(client, translator):
    tea, cat = translator.translate([TEA, CAT])
    assert client.translate([TEA, "", CAT]) == [tea, "", cat]
    assert client.translate(f"{TEA}{CAT}\r\n\n{TEA}") == f"{tea} {cat}\r\n\n{tea}"
    page = "<p>{}</p><script>猫</script>"
    assert client.translate(page.format(TEA), format="html") == page.format(tea)


def test_alternatives_differ_from_the_translation(client):
    reply = client.post("/translate", q=[TEA, TEA + CAT], alternatives=2).json
    assert len({reply["translatedText"][0], *reply["alternatives"][0]}) == 3
    assert reply["alternatives"][1] == []


def test_languages_are_listed_and_detected(client):
    assert client.send("/languages").json == [
        {"code": "zh", "name": "Chinese", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": []},
    ]
    detected = client.post("/translate", q=TEA, source="auto").json["detectedLanguage"]
    assert detected["language"] == "zh" and detected["confidence"] > 50
    assert client.post("/detect", q=TEA).json == [detected]
    assert client.post("/detect", q="Guten Morgen").json[0]["confidence"] == 0


def test_each_pair_of_languages_has_one_system(fast, translator, tmp_path):
    other = relabelled(fast, tmp_path / "other", source_lang="ja")
    systems = Systems([translator, other])
    assert (systems.find("zh", "en"), systems.find("ja", "en")) == (translator, other)
    with pytest.raises(Refusal, match="name the source, ja or zh"):
        systems.find("auto", "en")
    with pytest.raises(DetgError, match="both translate zh to en"):
        Systems([translator, Translator.load(fast)])


def test_file_is_translated_and_fetched(client, translator):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"
    url = client.upload("../第 1 集#.srt", cue.format(TEA).encode()).json["translatedFileUrl"]
    assert url.startswith(f"http://127.0.0.1:{client.port}/download_file/")
    reply = client.send(urlsplit(url).path)
    assert reply.body.decode() == cue.format(*translator.translate([TEA]))
    name = "%E7%AC%AC%201%20%E9%9B%86%23.en.srt"
    assert reply.headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{name}"


def test_downloads_are_limited_and_expire(monkeypatch):
    monkeypatch.setattr(downloads, "_MAX_BYTES", 5)
    files = downloads.Downloads()
    first = files.add("a.txt", b"first")
    with pytest.raises(Refusal, match="too many"):
        files.add("b.txt", b"next")
    assert files.get(first).data == b"first"
    monkeypatch.setattr(downloads, "_SECONDS", -1)
    expired = files.add("b.txt", b"next")  # takes the place of the one that has been fetched
    for token in (first, expired):
        with pytest.raises(Refusal, match="no such file"):
            files.get(token)


def test_explanation_has_sources_rules_doubts_and_alternatives(client):
    text = f"{TEA}\n- <b>他</b>喜欢鼹鼠。"
    first, second = sentences = client.post("/explain", q=text).json["sentences"]
    for each, translation in zip(sentences, client.translate(text).split("\n"), strict=True):
        written = "".join(word["before"] + word["text"] for word in each["words"]) + each["after"]
        assert written == each["text"] == translation
    (tea,) = (word for word in first["words"] if word["text"] == "tea")
    assert "茶" in "".join(tea["source"]) and "tea" in tea["rules"][0]["target"]
    assert any(word["doubts"] and "鼹" in "".join(word["source"]) for word in second["words"])
    offered = [each for word in first["words"] for each in word["alternatives"]]
    assert offered and "i" not in " ".join(offered).split()


def test_correction_is_learnt_listed_and_undone(system):
    with serving([Translator.load(system)]) as client:
        before = client.translate(TEA)
        number = client.post("/learn", q=TEA, s="Tea suits me.").json["number"]
        assert client.translate(TEA) == "Tea suits me."
        assert Translator.load(system).translate([TEA]) == ["Tea suits me."]
        assert client.post("/explain", q=TEA).json["sentences"][0]["correction"] == number
        listed = {"number": number, "kind": "pair", "source": TEA, "target": "Tea suits me."}
        assert client.post("/corrections").json == [listed]
        assert client.post("/undo", number=number).status == 200
        assert client.translate(TEA) == before
        again = client.post("/undo", number=number)
        assert again.status == 400 and "there is no correction" in again.json["error"]
        assert str(system) not in again.json["error"]


@pytest.mark.parametrize(
    ("path", "values", "status", "cause"),
    [
        ("/translate", {}, 400, "`q`"),
        ("/translate", {"q": 1}, 400, "$.q"),
        ("/translate", {"q": "\ud800"}, 400, "Invalid request"),
        ("/translate", {"q": TEA, "format": "pdf"}, 400, "$.format"),
        ("/translate", {"q": TEA, "alternatives": 99}, 400, "<= 10"),
        ("/translate", {"q": TEA, "target": "?"}, 400, "only zh to en"),
        ("/translate", {"q": UNENDING}, 400, "20000 characters"),
        ("/translate", {"q": "a" * (MAX_TEXT_CHARACTERS + 1)}, 413, "100,000 characters"),
        ("/translate", {"q": ["a"] * (MAX_TEXTS + 1)}, 413, "1,000 texts"),
        ("/explain", {"q": "a" * (MAX_TEXT_CHARACTERS + 1)}, 413, "100,000 characters"),
        ("/translate_file", {"file": "a.txt"}, 400, "$.file"),
        ("/learn", {"q": TEA, "s": " "}, 400, "both sides"),
        ("/health", {}, 405, "Not Allowed"),
        ("/nothing", {}, 404, "no such route"),
    ],
)
def test_bad_arguments_are_refused(client, path, values, status, cause):
    reply = client.post(path, **values)
    assert reply.status == status and cause in reply.json["error"]


def test_bad_bodies_and_files_are_refused(client):
    bodies = [
        *((body, JSON) for body in (b"", b"[]", b"\xff", b'{"q":' + b"[" * 100_000)),
        *((body, FORM) for body in (b"q=%ff&source=zh&target=en", b"a=1&" * 50)),
        (b"--B\r\nA: b\r\n\r\nc\r\n--B--", MULTIPART),
        (b"a", {"Content-Type": "multipart/form-data"}),
    ]
    replies = [client.send("/translate", *each) for each in bodies]
    replies += [client.upload(f"a.{end}", b"\xff <") for end in ("exe", "txt", "docx", "xlf", "po")]
    assert {(reply.status, *reply.json) for reply in replies} == {(400, "error")}


def test_large_bodies_are_refused(client, monkeypatch):
    for path, limit in (("/translate", MAX_BODY_BYTES), ("/translate_file", MAX_FILE_BYTES)):
        reply = client.send(path, b"", {"Content-Length": limit + 1})
        assert reply.status == 413 and f"{limit >> 20} MB" in reply.json["error"]
    monkeypatch.setattr(guard, "MAX_BODY_BYTES", 10)
    chunks = b"8\r\n12345678\r\n" * 2 + b"0\r\n\r\n"
    assert client.send("/translate", chunks, {"Transfer-Encoding": "chunked"}).status == 413


def test_body_that_never_comes_is_refused(client, monkeypatch):
    monkeypatch.setattr(arguments, "MAX_UPLOAD_SECONDS", 0.01)
    assert client.send("/translate", b"", {"Content-Length": 5}).status == 408


def test_other_hosts_and_origins_are_refused(client):
    allowed = [
        {"Host": "localhost:1"},
        {"Host": "detg.TEST"},
        {"Host": "[::1]:1"},
        {"Origin": f"http://127.0.0.1:{client.port}"},
        {"Origin": "https://cat.test"},
    ]
    refused = [{"Host": name} for name in ("other.test", "localhost.other.test", "[", "")]
    refused += [{"Origin": site} for site in ("https://other.test", "http://127.0.0.1:1", "null")]
    statuses = [client.post("/translate", headers, q=TEA).status for headers in allowed + refused]
    assert statuses == [200] * len(allowed) + [403] * len(refused)
    asking = {"Origin": "https://cat.test", "Access-Control-Request-Method": "POST"}
    reply = client.send("/translate", None, asking, "OPTIONS")
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (200, "https://cat.test")
    assert "default-src 'self'" in client.send("/").headers["Content-Security-Policy"]


def test_full_queue_refuses_work_but_reports_health(translator, monkeypatch):
    has_started, may_end = threading.Event(), threading.Event()
    monkeypatch.setattr(guard, "MAX_WAITING", 1)
    monkeypatch.setattr(api, "explain_text", lambda *_: has_started.set() or may_end.wait(60))
    with serving([translator]) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/explain", q=TEA)
        assert has_started.wait(60)
        refused, health = client.post("/translate", q=TEA), client.send("/health")
        may_end.set()
        assert (refused.status, refused.headers["Retry-After"], health.status) == (429, "1", 200)
        assert slow.result().status == client.post("/translate", q=TEA).status == 200


def test_failure_is_logged_without_its_text(client, monkeypatch):
    def fail(_, text):
        raise KeyError(text)

    logged = []
    monkeypatch.setattr(api, "explain_text", fail)
    monkeypatch.setattr(guard.logger, "handle", logged.append)
    reply = client.post("/explain", q=TEA)
    (message,) = map(logging.LogRecord.getMessage, logged)
    assert reply.status == 500 and "KeyError" in message
    assert TEA not in message + reply.body.decode()


def test_many_clients_each_get_their_own_reply(client, translator):
    lines = [f"他有{number}只猫。" for number in range(100, 164)]
    expected = translator.translate(lines)
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(client.translate, lines)) == expected
    assert len(set(expected)) == len(lines)


def test_failure_in_a_batch_reaches_only_its_own_client(translator, monkeypatch):
    monkeypatch.setattr("fairseq_detg.server.workers._SHORT", len(UNENDING))

    async def together():
        workers = Workers(1)
        asked = (workers.translate(translator, [text]) for text in (TEA, CAT, UNENDING, TEA))
        return await asyncio.gather(*asked, return_exceptions=True)

    first, second, failure, last = asyncio.run(together())
    assert first + second + last == translator.translate([TEA, CAT, TEA])
    assert isinstance(failure, DetgError)
