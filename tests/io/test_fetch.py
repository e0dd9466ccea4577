import gzip
import io
import tarfile
import time

import numpy as np
import pytest

import coincide_widgets as cw
from coincide_widgets.io import addresses
from tests.io import samples
from tests.io.mirror import QuietHandler, place, serving, simulated_mirror, tar_of
from tests.io.test_formats import portal_files
from tests.io.test_tables import zipped

HALLMARK, GMT = addresses.GENE_SETS["hallmark"], b"A\tna\tTP53\tESR1\n"


class Server:
    """A mirror that breaks off its next ``failures`` transfers."""

    def __init__(self, root):
        self.root, self.failures, self.requests = root, 0, []

    def put(self, address, content):
        place(self.root, address, content)

    def handler(server):
        class Handler(QuietHandler):
            def copyfile(self, source, target):
                server.requests.append(self.path)
                server.failures -= 1
                target.write(source.read(5 if server.failures >= 0 else -1))

        return Handler


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = Server(tmp_path / "served")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setenv("COINCIDE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(server.root, server.handler()) as address:
        monkeypatch.setenv("COINCIDE_MIRROR", address)
        yield server


def cached_files():
    return [path for path in cw.io.cache_folder().rglob("*") if path.is_file()]


def test_curated_collections(demo, tmp_path, monkeypatch):
    studies = [
        cw.Study(s.name, s.expression[:30], s.clinical, log=False) for s in demo.studies[1:3]
    ]
    with simulated_mirror(tmp_path, studies, {"A": ["TP53"]}) as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        ovarian, breast = cw.fetch("ovarian"), cw.fetch("breast")
        assert len(cw.fetch("breast", only=breast.names[1])) == 1
    assert ovarian.names == ["E.MTAB.386", "GSE12418"]
    assert "everything=True" in ovarian.notes[0]
    for fetched in (ovarian, breast):
        assert fetched.simulated
        for read, written in zip(fetched, studies, strict=True):
            assert read.expression.equals(written.expression)
            assert read.outcomes["os"]["event"].equals(written.outcomes["os"]["event"])
            assert np.allclose(
                read.outcomes["os"]["time"], written.outcomes["os"]["time"], atol=0.02
            )
    assert eval(breast.source).names == breast.names  # noqa: S307


def test_gene_sets_are_retried_reported_and_cached(server):
    server.put(HALLMARK, GMT)
    server.put(addresses.GENE_SETS["reactome"], zipped(GMT))
    server.failures, progress = 2, []
    with cw.reporting(lambda label, fraction: progress.append(fraction)):
        assert cw.fetch("hallmark") == cw.fetch("Hallmark") == {"A": ["TP53", "ESR1"]}
    assert (len(server.requests), progress[-1]) == (3, 1)
    assert cw.fetch("reactome").source == "cw.fetch('reactome')"


def test_a_failed_download_leaves_nothing_and_says_where_to_put_the_file(server):
    server.put(HALLMARK, GMT)
    server.failures = 99
    with pytest.raises(cw.InputError, match=r"download http://127.*symbols\.gmt and save") as fault:
        cw.fetch("hallmark")
    assert not cached_files()
    target = cw.io.cache_folder() / str(fault.value).rpartition(" as ")[2]
    target.write_bytes(GMT)
    assert list(cw.fetch("hallmark")) == ["A"]


def test_a_cancelled_download_leaves_nothing(server):
    def cancel(label, fraction):
        if fraction:
            raise cw.Cancelled

    server.put(HALLMARK, GMT)
    with pytest.raises(cw.Cancelled), cw.reporting(cancel):
        cw.fetch("hallmark")
    assert not cached_files()


def test_a_wrong_checksum_is_refused(server):
    server.put(addresses.OVARIAN.format("GSE9891"), b"something else")
    with pytest.raises(cw.InputError, match="checksum"):
        cw.fetch("ovarian", only=["GSE9891"])
    assert not cached_files()


@pytest.mark.parametrize("annotated", [True, False])
def test_geo_series_on_two_platforms(server, annotated):
    for platform in ("GPL9", "GPL1009"):
        series = gzip.compress(samples.SERIES.replace("GPL9", platform).encode())
        folder = "https://ftp.ncbi.nlm.nih.gov/geo/series/GSE2nnn/GSE2034/matrix"
        server.put(f"{folder}/GSE2034-{platform}_series_matrix.txt.gz", series)
    tables = "https://ftp.ncbi.nlm.nih.gov/geo/platforms"
    server.put(f"{tables}/GPLnnn/GPL9/annot/GPL9.annot.gz", samples.PLATFORM.encode())
    other = f"{tables}/GPL1nnn/GPL1009/annot/GPL1009.annot.gz" if annotated else addresses.GEO_TABLE
    server.put(other, samples.PLATFORM.encode())
    studies = cw.fetch("gse2034")
    assert studies.names == ["GSE2034-GPL1009", "GSE2034-GPL9"]
    assert list(studies.shared_genes) == ["TP53", "ESR1"]
    asked = len(server.requests)
    assert cw.fetch("GSE2034").names == studies.names
    assert len(server.requests) == asked


def test_cbioportal_study_with_hgnc(server, matrix):
    files = {f"sim_study/{name}": text.encode() for name, text in portal_files(matrix).items()}
    server.put(addresses.CBIOPORTAL.format("sim_study"), tar_of(files))
    server.put(addresses.HGNC, samples.HGNC.encode())
    study = cw.fetch("sim_study", hgnc=True)["sim_study"]
    assert "SEPTIN9" in study.expression.index
    assert study.outcomes["os"]["event"].sum() == 3


@pytest.mark.parametrize(
    ("name", "words"),
    [("no_such_study", "server has no"), ("GSE5", "GSEnnn/GSE5/matrix"), ("../x", "nothing to")],
)
def test_unknown_names(server, name, words):
    with pytest.raises(cw.InputError, match=words):
        cw.fetch(name)


def test_an_archive_writes_nothing_outside_its_folder(server, tmp_path):
    for number, member in enumerate(["../../../escaped", str(tmp_path / "escaped"), "..\\escaped"]):
        archive = tar_of({"fine.txt": b"1", member: b"1"})
        server.put(addresses.CBIOPORTAL.format(f"bad_{number}"), archive)
        with pytest.raises(cw.InputError, match="outside its folder"):
            cw.fetch(f"bad_{number}")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("link/escaped"))
    server.put(addresses.CBIOPORTAL.format("bad_link"), packed.getvalue())
    with pytest.raises(cw.InputError, match="no expression"):
        cw.fetch("bad_link")
    assert [path.parent.name for path in tmp_path.rglob("escaped")] == ["link"]
    assert not list(tmp_path.rglob("fine.txt"))
