import io
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import md5
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from support import INPUTS, SAVED_AS, SMALL_RUN, printed, sample_pairs, write_raw_sample
from tools import run_tool

from fairseq_detg import DetgError, Translator
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.parsing.segments import read_segments
from fairseq_detg.pipeline import parse_cache
from fairseq_detg.text.conllu import parse_trees
from fairseq_detg.text.lines import decode_lines, read_lines, write_lines
from fairseq_detg.text.scripts import clean, narrow
from fairseq_detg.text.tree import Tree

AWKWARD = INPUTS / "awkward.zh"


@pytest.fixture(params=["stanza", "spacy"])
def parser(request):
    return LineParser(ParserName.of(request.getfixturevalue(request.param)), "zh")


@pytest.fixture
def system(raw_work):
    return raw_work / "systems/debt"


def test_a_line_is_one_tree_that_spells_it(parser):
    lines = [*map(clean, read_lines(AWKWARD)), "我喜欢猫。" * 10, "x" * 60]
    for line, tree in zip(lines, parser.parse(lines), strict=True):
        assert "".join(tree.words).replace(" ", "") == narrow(line).replace(" ", "")
        assert tree.heads.count(-1) == bool(line)
        assert tree.layout()[0] == narrow(line)


def test_parsing_goes_on_where_it_stopped(parser, tmp_path, monkeypatch):
    monkeypatch.setattr(parse_cache, "CHUNK_LINES", 4)
    lines, parsed, parse = [source for source, _ in sample_pairs("test")], [], parser.parse
    expected = parse(lines)
    monkeypatch.setattr(parser, "parse", lambda chunk: parsed.extend(chunk) or parse(chunk))
    next(parse_cache.parse_with_cache(parser, lines, tmp_path))
    assert list(parse_trees(parse_cache.parse_with_cache(parser, lines, tmp_path), "")) == expected
    assert parsed == lines

    damaged = next(tmp_path.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert list(parse_trees(parse_cache.parse_with_cache(parser, lines, tmp_path), "")) == expected
    assert len(parsed) == len(lines) + 4


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("udpipe", "no parser named 'udpipe'"),
        ("stanza:absent", "absent: this is not a folder of Stanza's"),
        ("spacy:pytest", "spaCy has no pipeline 'pytest'"),
    ],
)
def test_a_parser_that_is_not_there_is_named(name, message):
    with pytest.raises(DetgError, match=message):
        LineParser(ParserName.of(name), "zh").parse(["你好"])


@pytest.mark.slow
def test_stanza_downloads_its_models_on_first_use(stanza, system, tmp_path, detg):
    """From a server of our own, laid out as Stanza's is."""
    import stanza as library

    served = shutil.copytree(stanza.partition(":")[2], tmp_path / "served")
    resources = json.loads((served / "resources.json").read_bytes())
    for model in served.glob("zh-hans/*/tiny.pt"):
        resources["zh-hans"][model.parent.name]["tiny"]["md5"] = md5(model.read_bytes()).hexdigest()
    (served / f"resources_{library.__resources_version__}.json").write_text(json.dumps(resources))
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        places = {
            "RESOURCES_URL": url,
            "MODEL_URL": url + "/{lang}/{filename}",
            "RESOURCES_DIR": tmp_path / "cache",
        }
        environment = {
            **os.environ,
            "no_proxy": "*",
            **{f"STANZA_{k}": str(v) for k, v in places.items()},
        }
        command = [sys.executable, "-m", "fairseq_detg", "translate", system, "--parser", "stanza"]
        done = subprocess.run(
            command, input=AWKWARD.read_bytes(), env=environment, capture_output=True
        )
        server.shutdown()
    assert done.stdout.decode() == detg("translate", system, "--input", AWKWARD), done.stderr
    assert len(list(tmp_path.glob("cache/zh-hans/*/tiny.pt"))) == 3


def test_a_parser_for_another_language_is_refused(parser):
    with pytest.raises(DetgError, match=r"'de'|not de"):
        LineParser(parser.name, "de").parse(["Hallo"])


def test_plain_text_is_learnt_and_the_parser_remembered(raw_work, system, detg):
    scores = json.loads((raw_work / "outputs/debt/scores.json").read_bytes())["test"]
    assert scores["cased_bleu"] > scores["bleu"] - 3 > 20
    output = detg("translate", system, "--input", raw_work.parent / "text/test.zh")
    assert output == (raw_work / "outputs/debt/test.txt").read_text("utf-8")


def check_awkward(output):
    *lines, end = output.split("\n")
    assert (len(lines), end) == (15, "")
    assert [number for number, line in enumerate(lines, 1) if not line] == [2, 3]
    for number, parts in {
        4: ["3|||5"],
        5: ["<s>", "</s>", "<unk>"],
        10: ["https://example.org/a?b=1&c=2", "😀"],
        11: ["GDP", "6.5%"],
        12: ["<script>alert(1)</script>", "=1+1"],
    }.items():
        assert all(part in lines[number - 1] for part in parts), lines[number - 1]
    assert not set("。，！？") & set(output)


def test_awkward_text(system, detg, tmp_path):
    output = detg("translate", system, "--input", AWKWARD)
    check_awkward(output)
    for form in ("bom", "crlf", "trailing spaces"):
        (tmp_path / "in").write_bytes(SAVED_AS[form](AWKWARD.read_bytes().decode()).encode())
        # A line's trailing spaces stay with its translation.
        saved = detg("translate", system, "--input", tmp_path / "in")
        assert saved.replace(" \u00a0\n", "\n") == output


def test_awkward_text_as_training_data(tmp_path, spacy, detg, caplog):
    data = write_raw_sample(tmp_path / "text", "train", size=100)
    with (data / "train.zh").open("ab") as source, (data / "train.en").open("ab") as target:
        source.write(("我" * 3000 + "\n" + "我 " * 300 + "\n").encode() + AWKWARD.read_bytes())
        target.write(b"long\nlong\n" + b"a ||| <s> b\rc </s> <unk> [x]\n" * 15)
    shutil.copy(AWKWARD, data)
    places = [f"source={data}/train.zh", f"target={data}/train.en", f"work_dir={tmp_path}/w"]
    detg("run", *places, f"parser={spacy}", "system=debt", *SMALL_RUN)
    assert "dropped 2 empty and 2 overlong; 11 held out" in caplog.text
    check_awkward(detg("translate", tmp_path / "w/systems/debt", "--input", AWKWARD))


def test_fairseq_interactive_writes_what_detg_translate_does(raw_work, system, detg, tmp_path):
    (tmp_path / "terms.tsv").write_text("读书\tLeafing Through\n", "utf-8")
    data, shared = raw_work / "data", ["--input", AWKWARD, "--glossary", tmp_path / "terms.tsv"]
    options = ["--task", "detg_edges", "--path", data / "no_scorer.pt", "--buffer-size", 4]
    log = run_tool("fairseq-interactive", data, *options, *shared, "--batch-size", 3, cwd=tmp_path)
    expected = detg("translate", system, *shared).split("\n")[:-1]
    assert printed(log, "D") == expected
    assert "Leafing Through" in expected[0]


def test_a_system_from_supplied_trees_needs_a_parser_named(work, stanza, detg):
    command = ["translate", work / "systems/debt", "--input", AWKWARD]
    assert "name the parser" in detg(*command, fails=True)
    check_awkward(detg(*command, "--parser", stanza))


@pytest.mark.parametrize("text", ["我" * 2001, "a " * 1001, "x" * 20_001])
def test_an_overlong_line_is_refused_before_any_parser_is_loaded(work, detg, tmp_path, text):
    write_lines(tmp_path / "in", ["", "你好", text])
    options = ["--input", tmp_path / "in", "--parser", "stanza:absent"]
    message = detg("translate", work / "systems/debt", *options, fails=True)
    assert "in, line 3: the segment has more than 1000 words" in message


@pytest.mark.parametrize(
    ("text", "is_parsed"),
    [
        ("\n# newdoc\n1\t我\t_\tPRON\tPN\t_\t0\troot\t_\t_\n", True),
        ("# text = 我\n\n", True),
        ("# 这不是注释\n\n1\t我\n", False),
        ("\n\n", False),
    ],
)
def test_the_first_lines_tell_text_from_trees(text, is_parsed):
    lines = list(decode_lines(io.BytesIO(text.encode()), "in"))
    segments = list(read_segments(lines, "in", None))
    assert [type(s) for s in segments] == [Tree] if is_parsed else segments == lines
    assert list(read_segments(lines, "in.conllu", "text")) == lines


def test_threads_may_share_a_translator(system):
    translator, lines = Translator.load(str(system)), [pair[0] for pair in sample_pairs("test")]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(translator.translate, [lines] * 4))
    assert together == [translator.translate(iter(lines), threads=2)] * 4
    assert translator.translate(["", "我\n喜欢"]) == ["", *translator.translate(["我 喜欢"])]
    with pytest.raises(TypeError, match="not one string"):
        translator.translate("我")


def test_a_pipe_is_answered_line_by_line(system):
    command = [sys.executable, "-m", "fairseq_detg", "translate", system, "--threads", "2"]
    lines = [source for source, _ in sample_pairs("test")[:3]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process, ThreadPoolExecutor(1) as reader:
        try:
            for line, expected in zip(lines, Translator.load(system).translate(lines), strict=True):
                print(line, file=process.stdin, flush=True)
                assert reader.submit(process.stdout.readline).result(200) == expected + "\n"
        finally:
            process.stdin.close()
    assert process.returncode == 0
