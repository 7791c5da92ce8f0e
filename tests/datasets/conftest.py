import pytest

from momentfinder.datasets import read_annotations


@pytest.fixture(scope="session")
def sheet(tmp_path_factory):
    """`sheet(text)`: the examples of a file that holds that text."""
    path = tmp_path_factory.mktemp("sheet") / "labels.csv"

    def write_and_read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return list(read_annotations(path))

    return write_and_read
