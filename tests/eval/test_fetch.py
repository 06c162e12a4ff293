import hashlib
import tarfile
from pathlib import Path

import pytest

from eval.main import main
from eval.scoring import fetch
from tests.commands import error_line, files, save_noise
from tests.servers import serve, stop

FETCH = ["--data=sets", "--fetch", "--methods=bicubic"]


@pytest.fixture
def server(tmp_path_factory, monkeypatch, in_empty_folder):
    folder = tmp_path_factory.mktemp("served")
    save_noise(folder / "benchmark/Set5/HR/baby.png", (24, 24, 3))
    with tarfile.open(folder / "benchmark.tar", "w") as archive:
        archive.add(folder / "benchmark", "benchmark")
    server = serve(folder)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "URL", f"http://127.0.0.1:{server.server_port}/benchmark.tar")
    checksum = hashlib.md5((folder / "benchmark.tar").read_bytes()).hexdigest()
    monkeypatch.setattr(fetch, "MD5", checksum)
    yield server
    stop(server)


def test_the_sets_are_fetched_once(server, capsys):
    assert main(FETCH) == 0
    assert list(files()) == ["sets/Set5/HR/baby.png"]
    stop(server)
    assert main(FETCH) == 0
    assert capsys.readouterr().out.count("Downloading") == 1


def test_a_wrong_checksum_keeps_nothing(server, monkeypatch, capsys):
    monkeypatch.setattr(fetch, "MD5", "0" * 32)
    assert "has the checksum" in error_line(capsys, main, *FETCH)
    assert not files()


def test_offline_it_says_so(server, capsys):
    stop(server)
    assert "cannot download" in error_line(capsys, main, *FETCH)


def test_a_folder_of_other_files_is_left_alone(server, capsys):
    save_noise(Path("sets/mine.png"))
    assert "holds other files" in error_line(capsys, main, *FETCH)
    assert list(files()) == ["sets/mine.png"]
