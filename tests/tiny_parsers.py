"""Trains real, tiny Stanza and spaCy pipelines on the sample, since tests have no network."""

import json
import warnings

from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.lines import write_lines

TREES = list(read_trees(SAMPLE / "train.zh.conllu"))[::3]


def options(**settings):
    return [str(part) for name, value in settings.items() for part in (f"--{name}", value)]


def train_stanza(folder):
    """Lays the models out as Stanza's own download does."""
    import torch
    from stanza.models import parser, tagger, tokenizer

    torch.set_num_threads(1)
    text, labels, trees = folder / "text", folder / "labels", folder / "trees.conllu"
    few = folder / "few.conllu"
    write_lines(trees, map(format_tree, TREES))
    write_lines(few, map(format_tree, TREES[:5]))
    text.write_text("\n\n".join("".join(tree.words) for tree in TREES), "utf-8")
    ends = ("".join("0" * (len(word) - 1) + "1" for word in tree.words) for tree in TREES)
    labels.write_text("\n\n".join(line[:-1] + "2" for line in ends))
    (folder / "mwt.json").write_text("[]")

    def place(name):
        (folder / "zh-hans" / name).mkdir(parents=True)
        return options(save_dir=folder / "zh-hans" / name, save_name="tiny.pt", shorthand="zh_tiny")

    common = [*options(lang="zh", seed=1, dropout=0), "--cpu"]
    files = options(txt_file=text, label_file=labels, mwt_json_file=folder / "mwt.json")
    files += options(dev_txt_file=text, dev_label_file=labels, dev_conll_gold=trees)
    sizes = options(emb_dim=16, hidden_dim=16, max_seqlen=30, lr0=0.03, steps=60, eval_steps=60)
    tokenizer.main([*common, *place("tokenize"), *files, *sizes])

    common += [*options(train_file=trees, eval_file=few, output_file=folder / "out.conllu")]
    common += options(hidden_dim=24, deep_biaff_hidden_dim=24, word_emb_dim=16, tag_emb_dim=8)
    common += options(num_layers=1, word_dropout=0, word_cutoff=1, lr=0.02)
    common += [*options(max_steps=60, eval_interval=60, optim="adam"), "--no_char", "--no_pretrain"]
    tagger.main([*common, *place("pos"), *options(batch_size=50)])
    parser.main([*common, *place("depparse"), *options(batch_size=300), "--no_checkpoint"])

    models = dict.fromkeys(("tokenize", "pos", "depparse"), "tiny")
    language = {name: {"tiny": {}} for name in models}
    language["packages"] = {"default": {**models, "lemma": "identity"}}
    resources = {"zh": {"alias": "zh-hans"}, "zh-hans": language}
    (folder / "resources.json").write_text(json.dumps(resources))
    return folder


def train_spacy(folder):
    """It takes every character for a word."""
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(1)
    pipeline = spacy.blank("zh")
    encoder = {
        "@architectures": "spacy.HashEmbedCNN.v2",
        **{"width": 16, "depth": 1, "embed_size": 500, "window_size": 1, "maxout_pieces": 2},
        **{"subword_features": False, "pretrained_vectors": None},
    }
    for name in ("tagger", "parser"):
        pipeline.add_pipe(name, config={"model": {"tok2vec": encoder}})
    examples = []
    for tree in TREES[:60]:
        last = [end - 1 for _, end in tree.layout()[1]]
        words = [word for word, form in enumerate(tree.words) for _ in form]
        heads = [
            last[word] if at != last[word] or tree.heads[word] < 0 else last[tree.heads[word]]
            for at, word in enumerate(words)
        ]
        relations = ["ROOT" if head == at else "dep" for at, head in enumerate(heads)]
        gold = {"tags": [tree.xpos[word] for word in words], "heads": heads, "deps": relations}
        examples.append(Example.from_dict(pipeline.make_doc(tree.text), gold))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pipeline.initialize(lambda: examples)
        for _ in range(5):
            pipeline.update(examples)
    pipeline.to_disk(folder)
    return folder
