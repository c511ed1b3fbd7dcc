import logging

import pytest

from fairseq_detg.errors import FileError
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.pipeline.sources import find_files
from fairseq_detg.training.corpus.folder import DataFolder

TRAIN = "train.zh train.en "


def scan(folder, names, source="zh", target="en"):
    for name in names.split():
        (folder / name).touch()
    return DataFolder.scan(folder, source, target)


@pytest.mark.parametrize(
    ("names", "name", "use"),
    [
        ("train.conllu train.en test.zh test.en", "train.conllu", "training set, source trees"),
        ("train.zh.txt train.en.txt test.zh", "train.zh.txt", "training set, source text"),
        ("train.zho.GZ train.en_US test.zh", "train.en_US", "training set, translations"),
        ("train.zh-en.zh train.zh-en.en test.zh", "train.zh-en.zh", "training set, source text"),
        ("news.zh news.en news.de", "news.zh", "training set, source text"),
        (TRAIN + "valid.zh valid.en", "valid.zh", "dev set, source text"),
        (TRAIN + "validation.tsv", "validation.tsv", "dev set, table of pairs"),
        (TRAIN + "Dev.zh dev.en", "Dev.zh", "dev set, source text"),
        (TRAIN + "dev.ZH dev.EN", "dev.ZH", "dev set, source text"),
        (TRAIN + "dev.csv", "dev.csv", "dev set, table of pairs"),
        (TRAIN + "train.tmx", "train.tmx", "ignored"),
        (TRAIN + "test.tsv", "test.tsv", "test set test, table of pairs"),
        (TRAIN + "devtest.zh", "devtest.zh", "test set devtest, source text"),
        (TRAIN + "monologues.zh", "monologues.zh", "test set monologues, source text"),
        ("train.tsv extra.tsv", "extra.tsv", "test set extra, table of pairs"),
        (TRAIN + "mono_news.en", "mono_news.en", "more text for the language model"),
        (TRAIN + "mono.zh mono.en", "mono.en", "more text for the language model"),
        (TRAIN + "README.zh", "README.zh", "ignored, as it describes the data"),
        (TRAIN + "train.de", "train.de", "ignored, as it is in another language"),
        (TRAIN + "train.zh-TW", "train.zh-TW", "ignored, as train.zh has"),
        (TRAIN + "train.en.conllu", "train.en.conllu", "ignored, as only the source"),
        (TRAIN + "train.zh.bz2", "train.zh.bz2", "ignored"),
        (TRAIN + "train.en.1", "train.en.1", "training set, further references, which only"),
        (TRAIN + "glossary.tsv", "glossary.tsv", "ignored, as a glossary"),
        (TRAIN + "test.py notes.txt", "notes.txt", "ignored"),
    ],
)
def test_each_file_has_its_use(tmp_path, names, name, use):
    uses = {path.name: use for path, use in scan(tmp_path, names).uses()}
    assert sorted(uses) == sorted(names.split())
    assert uses[name].startswith(use)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("test.zh test.en", "there is no training set"),
        ("valid.tsv", "there is no training set"),
        ("train.src train.tgt test.zh test.en", "there is no training set"),
        ("train.src train.tgt news.zh news.en", "train.src: it is unclear what this file is for"),
        (TRAIN + "train2.zh train2.en", "train2.zh: this and train.zh are both named as train"),
        (TRAIN + "dev.tsv valid.tsv", "valid.tsv: this and dev.tsv are both named as dev"),
        (TRAIN + "extra.tsv", "extra.tsv: it is unclear what this table is for"),
        (TRAIN + "train.tsv", "train.tsv: train.(zh|en) is there too"),
        (TRAIN + "train.ZH", "is there too"),
        (TRAIN + "train.conllu train.zh.conllu", "train.zh.conllu is there too"),
        (TRAIN + "news.en", "news.en: news.zh is missing.* name it mono.news.en"),
        (TRAIN + "dev.ods", "dev.ods: it is unclear"),
        (TRAIN + "news_zh.txt", "news_zh.txt: it is unclear"),
        (TRAIN + "test.zh test.ref", "test.ref: it is unclear"),
    ],
)
def test_a_doubtful_file_stops_the_run(tmp_path, names, message):
    with pytest.raises(FileError, match=message):
        scan(tmp_path, names)


def test_suffixes_are_matched_as_language_tags(tmp_path):
    found = scan(tmp_path, TRAIN + "test.zh-TW", "zh-CN", "en-US")
    assert (found.train.source.name, found.tests) == ("train.zh", [])
    with pytest.raises(FileError, match="zh could be either language"):
        DataFolder.scan(tmp_path, "zh-CN", "zh-TW")


def test_the_log_says_what_each_file_is_taken_for(tmp_path, caplog):
    scan(tmp_path, TRAIN + "LICENSE mono.en other.txt")
    settings = [f"data={tmp_path}", "work_dir=w", f"lm.text={tmp_path}/other.txt"]
    with caplog.at_level(logging.INFO, "fairseq_detg"):
        find_files(load_config(settings))
    assert [line.removeprefix(f"{tmp_path}/") for line in caplog.messages] == [
        "train.zh: training set, source text",
        "train.en: training set, translations",
        "other.txt: more text for the language model",
        "LICENSE: ignored, as it describes the data",
        "mono.en: ignored, as a setting names another file in its place",
    ]
