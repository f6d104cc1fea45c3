"""The search index: terms, postings and vectors. It knows no language, and does no I/O."""
