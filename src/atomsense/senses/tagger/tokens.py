"""Split names and running text alike into tokens, whose keys ignore case, accents, plurals and British spelling."""

import polars as pl

WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
# Punctuation that ends a phrase is a token, so that no name matches across it unless it has it too.
PAUSE = r"[.,;:!?)\]]+\s|\s[(\[]|\n\s*\n|\t"
POSSESSIVE = r"['\u2019]s\b"
PAUSE_KEY = ","
GREEK = dict(zip("αβγδεκμω", ["alpha", "beta", "gamma", "delta", "epsilon", "kappa", "mu", "omega"], strict=True))
SPELLINGS = (
    (r"(\w{2})ies$", "${1}y"),
    (r"(ss|x|sh|tch|us)es$", "$1"),
    (r"(\w{3}[oyaie])ses$", "${1}sis"),
    (r"(\w{2}[^\Wsui]|\w[^\Ws]ase)s$", "$1"),
    (r"(\w{3}[oyaie])se$", "${1}sis"),  # "diseases" has just become "diseasis", and so must "disease"
    (r"[ao]e(\w{2})", "e$1"),
    (r"(\w{3})our$", "${1}or"),
    (r"sulph", "sulf"),
)
STOP_WORDS = (
    "a about after all also an and any are as at be been before between both but by can could did do does during "
    "each for from had has have he her his how if in into is it its may more most no nor not of on one only or other "
    "our she should so some such than that the their them then there these they this those to two up us was we were "
    "what when which while who will with within without would"
)
GENERAL_WORDS = (
    "agent condition disease disorder drug finding illness medication pharmaceutical role solution symptom syndrome"
)


def tokenise(texts: pl.Series) -> pl.DataFrame:
    """`text` (the row in `texts`), `start`, `end`, `surface` and `key` of each token. Offsets count characters."""
    pieces = (
        texts.str.extract_all(rf"{POSSESSIVE}|{WORD}|{PAUSE}|(?s:.)")
        .to_frame("surface")
        .with_row_index("text")
        .explode("surface")
        .drop_nulls()
    )
    length = pl.col("surface").str.len_chars().cast(pl.Int64)
    before = pl.Series(texts.str.len_chars().fill_null(0).cast(pl.Int64).cum_sum().shift(1, fill_value=0))
    placed = pieces.with_columns(end=length.cum_sum() - before.gather(pieces["text"]))
    tokens = placed.with_columns(start=pl.col("end") - length).filter(pl.col("surface") != " ")
    distinct = tokens["surface"].unique().to_frame().with_columns(key=_key(pl.col("surface"))).drop_nulls()
    return tokens.join(distinct, on="surface", maintain_order="left").select("text", "start", "end", "surface", "key")


def case_mark(phrase: pl.Expr) -> pl.Expr:
    """The letters of an acronym or short code, which must match in case, as in `MAP` and `map`. Otherwise empty."""
    letters = phrase.str.replace_many(GREEK).str.replace_all(r"[^\p{L}\p{N}]", "").str.replace(r"(\p{Lu})s$", "$1")
    is_acronym = letters.str.contains(r"^\p{L}{2,6}$") & phrase.str.contains(r"\p{L}\p{Lu}")
    is_code = letters.str.contains(r"^(\d+\p{L}{1,2}|\p{L}{1,2}\d+)$")  # or `9-MG` would match `9 mg`
    return pl.when(is_acronym | is_code).then(letters).otherwise(pl.lit(""))


def is_filler(phrase: pl.Expr) -> pl.Expr:
    """Whether a phrase is too short or too general to be a mention, whatever the release calls by it."""
    word = phrase.str.to_lowercase()
    general = word.is_in(STOP_WORDS.split()) | word.str.strip_suffix("s").is_in(GENERAL_WORDS.split())
    return (case_mark(phrase) == "") & (general | (phrase.str.len_chars() < 3))


def _key(surface: pl.Expr) -> pl.Expr:
    singular = surface.str.replace(r"^(\w*\p{Lu}\w*\p{Lu})s$", "$1")
    key = singular.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"\p{M}", "").str.replace_many(GREEK)
    for pattern, replacement in SPELLINGS:
        key = key.str.replace_all(pattern, replacement)
    is_word, is_pause = (surface.str.contains(f"^(?:{pattern})$") for pattern in (WORD, PAUSE))
    return pl.when(is_word).then(key).when(is_pause).then(pl.lit(PAUSE_KEY))
