from mtp_study.data.formats import read_raw
from mtp_study.data.reading import Reading, Wanted
from mtp_study.data.text import naming
from mtp_study.data.typist import type_columns


def read_table(path, **options):
    """All of a file's columns, each as what its cells suggest."""
    reading = Reading(**options)
    with naming(path):
        return type_columns(read_raw(path, reading, Wanted()), reading, {})
