"""The limits that users meet. Importing this costs nothing, so `detg --help` can show them."""

MAX_SEGMENT_WORDS = 1000
MAX_SEGMENT_CHARACTERS = 20_000
MAX_LINE_BYTES = 1 << 24
MAX_UNPACKED_BYTES = 1 << 32  # of a compressed corpus or glossary
MAX_DOCUMENT_BYTES = 1 << 28  # packed or unpacked
MAX_TARGET_VOCABULARY = (1 << 24) - 1  # what a rule table has room for
MAX_NBEST = 100_000
MAX_THREADS = 1024
MAX_SEED = 2**31 - 1

BATCH_SIZE = 16  # segments that a thread takes at a time
CACHED_WORDS = 1 << 15  # most of a text is repeats of words that it has had before
