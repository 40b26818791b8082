"""The transformer's pass over names."""

from functools import partial

import polars as pl

from atomsense.encoders.transformer import TransformerEncoder, save_encoder
from races.timing import MINILM, NEWEST, alone, show


def encoding(rules):
    save_encoder("google-bert/bert-base-uncased", 25, rules.scratch / "bert")
    names = pl.read_parquet(NEWEST / "atoms.parquet", columns=["name"])["name"].unique().sort().shuffle(2)
    for model, folder, count in (("MiniLM", MINILM, 3000), ("BERT-base", rules.scratch / "bert", 600)):
        rounds = rules.rounds(names.head(20_000).to_list(), count, 200)
        ours = alone(partial(_ours, folder), rounds)
        for baseline, contender in ({"The model card's padded fp32 loop": _model_card} | SENTENCE_TRANSFORMERS).items():
            theirs = alone(partial(contender, folder), rounds)
            least = (ours.result * theirs.result).sum(1).min()
            assert least >= 0.99
            show(f"Encoding names with {model} (least cosine {least:.4f})", ours, baseline, theirs)


def _ours(folder):
    return TransformerEncoder(folder, in_bulk=True).encode


def _model_card(folder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    facts = TransformerEncoder(folder).manifest
    options = {"padding": True, "truncation": True, "max_length": facts["max_tokens"], "return_tensors": "pt"}

    @torch.inference_mode()
    def encode(names):
        vectors = []
        for start in range(0, len(names), 128):
            batch = tokenizer(names[start : start + 128], **options)
            states = model(**batch).last_hidden_state
            summed = (states * batch["attention_mask"][..., None]).sum(1)
            vectors.append(summed if facts["pooling"] == "mean" else states[:, 0])
        return torch.nn.functional.normalize(torch.cat(vectors)).numpy()

    return encode


def _sentence_transformers(folder, dtype="float32", batch_size=32):
    """With our cut and pooling."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), model_kwargs={"dtype": dtype})
    facts = TransformerEncoder(folder).manifest
    model.max_seq_length, model[1].pooling_mode = facts["max_tokens"], facts["pooling"]
    return partial(model.encode, batch_size=batch_size, normalize_embeddings=True)


SENTENCE_TRANSFORMERS = {
    "sentence-transformers": _sentence_transformers,
    "sentence-transformers in bf16, batches of 128": partial(_sentence_transformers, dtype="bfloat16", batch_size=128),
}
