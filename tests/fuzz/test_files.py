"""A damaged file is read, or refused with a message. It never ends in a traceback."""

import io
import json
import zipfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from reminder_runtime.api.manifests import load_manifests
from reminder_runtime.api.read import ReadOptions
from reminder_runtime.audit.ledger import LEDGER_FILE
from reminder_runtime.audit.receipts import RECEIPTS_FILE, read_receipts
from reminder_runtime.audit.verify import verify
from reminder_runtime.data.archive import swells_past
from reminder_runtime.data.profile import profile
from reminder_runtime.data.reading import read_table
from reminder_runtime.errors import InputError
from tests.fuzz.mutation import WORDS, altered, damaged, damaged_json
from tests.fuzz.oversized_files import SHARED_ROW, workbook
from tests.harness import Federation, similar_updates

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").rglob("*.yaml"))
TAGS = ["int", "float", "bool", "null", "timestamp", "binary", "set", "omap", "pairs", "map", "seq", "merge"]
YAML_WORDS = [
    *WORDS,
    *(f" !!{tag} ".encode() for tag in TAGS),
    b" &a ",
    b" *a ",
    b"<<: ",
    b"? ",
    b"0x_",
    b"- ",
]
CELL_WORDS = [*WORDS, b";", b"\t", b"NA", b"(", b"0000-00-00", b"T24:61", b"+99:99", b"\n\n", "²٣".encode()]
COLUMNS = {
    "dose": [0.5, 1234.5, None, -3.0] * 20,
    "ward": ["north", 'the "old" one', "a, b", ""] * 20,
    "seen": [datetime(2024, 1, 31, 12), datetime(1999, 12, 1), None, datetime(2000, 2, 29)] * 20,
}
TEXT = 'Title\n\ndose,ward,seen\n0.5,north,2024-01-31\n"1,234.5","a\nb",2024-02-01T10:00Z\n,é,31 Jan 2024\n'


def test_manifests(cases, tmp_path):
    path, texts = tmp_path / "job.yaml", [example.read_bytes() for example in EXAMPLES]
    documents = [each for text in texts for each in list(yaml.load_all(text, yaml.CSafeLoader))[-2:]]
    for random in cases(250):
        document = random.choice(documents)
        if random.random() < 0.5:
            path.write_text(json.dumps(altered(random, document)))
        else:
            text, word = yaml.dump(document, Dumper=yaml.CSafeDumper).encode(), random.choice(YAML_WORDS)
            head, mark, tail = text.rpartition(random.choice(text.splitlines()).partition(b": ")[0] + b": ")
            path.write_bytes(random.choice([head + mark + word + tail, damaged(random, text, YAML_WORDS)]))
        with suppress(InputError):
            for loaded in load_manifests([path]):
                assert loaded.resource.model_dump_json()


def chain_of_aliases(links):
    return "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} {'[' * 50}*a{n}{']' * 50}\n" for n in range(links))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (chain_of_aliases(30), "more than 64 levels"),
        (f"a: &a {'x' * 200_000}\nb: [{'*a, ' * 100}]", "with its aliases written out"),
        (f"kind: {'x' * 300_000}", "a value of over"),
        *(
            (f"a: !!{tag} {value}", "line 1: a value does not fit")
            for tag, value in [("int", "''"), ("bool", "x")]
        ),
        ("a: !!timestamp x", "line 1: a value does not fit"),
    ],
    ids=range(6),
)
def test_manifests_that_once_crashed_or_swelled(tmp_path, text, message):
    (tmp_path / "job.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_manifests([tmp_path / "job.yaml"])


def read_both_ways(path, content):
    path.write_bytes(content)
    with suppress(InputError):
        rows = read_table(path, ReadOptions()).rows
        assert profile(path, ReadOptions()).rows == rows


@pytest.mark.filterwarnings("error")
def test_text_tables(cases, tmp_path):
    for random in cases(150):
        text = TEXT.replace(",", random.choice(",,;\t"))
        read_both_ways(tmp_path / "table", damaged(random, text.encode(), CELL_WORDS))


def test_parquet_tables(cases, tmp_path):
    files = []
    for options in {}, {"compression": "none"}, {"compression": "none", "use_dictionary": False}:
        pq.write_table(pa.table(COLUMNS), file := io.BytesIO(), store_schema=False, **options)
        files.append(file.getvalue())
    for random in cases(100):
        content = bytearray(random.choice(files))
        # Any change of length would only hide the footer.
        for _ in range(random.randint(1, 3)):
            content[random.randrange(5, len(content) - 8)] = random.choice(
                [0, 1, 2, 255, random.randrange(256)]
            )
        read_both_ways(tmp_path / "table", content)


@pytest.mark.parametrize("name", ["dose", "ward"])
def test_a_parquet_chunk_whose_statistics_do_not_fit_its_column_aborts_nothing(tmp_path, name):
    pq.write_table(pa.table({name: COLUMNS[name]}), file := io.BytesIO(), store_schema=False)
    # In the footer's schema, an optional column becomes a required one.
    optional, required = (bytes([0x25, kind, 0x18, 4]) + name.encode() for kind in (2, 0))
    (tmp_path / "table").write_bytes(file.getvalue().replace(optional, required))
    with pytest.raises(InputError, match="damaged"):
        read_table(tmp_path / "table", ReadOptions())


def test_workbooks(cases, tmp_path):
    book = openpyxl.Workbook()
    for row in [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)][:5]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for random in cases(2):
        name = random.choice(["worksheets/sheet1"] * 3 + ["workbook", "styles"])
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for part, content in parts.items():
                archive.writestr(part, damaged(random, content) if part == f"xl/{name}.xml" else content)
        read_both_ways(tmp_path / "table", file.getvalue())


def test_a_workbook_is_refused_by_its_count_before_it_swells(tmp_path):
    workbook(tmp_path / "table", [SHARED_ROW] * 4_000)
    with pytest.raises(InputError, match="each text counted for every cell"):
        read_table(tmp_path / "table", ReadOptions())


@pytest.mark.parametrize("cell", ['<c r="A3" t="s" s="1"><v>%d</v></c>', "<x:c t='s'>\n <x:v>%d</x:v></x:c>"])
def test_a_shared_text_counts_once_for_each_cell_that_holds_it(tmp_path, cell):
    # The second number names no text.
    workbook(tmp_path / "table", [(cell % used).encode() for used in (0, 1)] * 100)
    with (tmp_path / "table").open("rb") as file:
        assert [swells_past(file, most) for most in (100 * 32_000, 101 * 32_000)] == [True, False]


def test_a_workbook_that_is_larger_than_it_declares_is_damaged(tmp_path):
    workbook(tmp_path / "table", [], declared=100)
    with pytest.raises(InputError, match="damaged"):
        read_table(tmp_path / "table", ReadOptions())


def test_ledgers_receipts_and_summaries(cases, tmp_path):
    federation = Federation(tmp_path, similar_updates(3, 14), 14, rounds=2, encryption="none")
    federation.run()
    receipts, ledger = next((tmp_path / "site-0").rglob(RECEIPTS_FILE)), federation.out / LEDGER_FILE
    assert verify(federation.out, receipts=[receipts]).is_intact
    (mailed := tmp_path / "mailed").write_bytes(receipts.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert list(read_receipts(mailed)) == list(read_receipts(receipts))
    for random in cases(50):
        path = random.choice([ledger, ledger, receipts, federation.out / "summary.json"])
        whole = path.read_bytes()
        lines = whole.splitlines(keepends=True) if path.suffix == ".jsonl" else [whole]
        at = random.randrange(len(lines))
        lines[at] = damaged_json(random, lines[at].rstrip()) + b"\n"
        path.write_bytes(b"".join(lines))
        with suppress(InputError):
            audit = verify(federation.out, receipts=[receipts])
            assert not audit.is_intact or path != ledger or path.read_bytes() == whole
        path.write_bytes(whole)
