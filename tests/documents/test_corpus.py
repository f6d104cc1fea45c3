import pytest

from bench.documents.run import CORPUS, failures, load_cases, read_natively


@pytest.mark.skipif(not CORPUS.is_dir(), reason="The public corpus is not beside the repository.")
def test_every_file_of_the_corpus_is_read_or_refused_as_labelled():
    assert failures(load_cases(), read_natively) == []
