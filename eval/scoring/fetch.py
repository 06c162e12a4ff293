"""Downloads the four standard sets, as the authors of EDSR distribute them."""

import hashlib
import http.client
import shutil
import tarfile
import tempfile
import urllib.request
from pathlib import Path

from tqdm import tqdm

from fsr_jax.errors import InputError, require

URL = "https://cv.snu.ac.kr/research/EDSR/benchmark.tar"
MD5 = "4ace41d33c2384b97e6b320cd0afd6ba"  # As a third party's loader gives it.
_SECONDS_TO_ANSWER = 15


def fetch_benchmarks(folder: Path) -> None:
    """Fills `folder` with `<set>/HR` folders, whole or not at all, unless it has them."""
    if any(folder.glob("*/HR")):
        return
    require(
        not folder.exists() or (folder.is_dir() and not any(folder.iterdir())),
        f"{folder} holds other files; give --fetch a new or empty --data folder",
    )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fsr-", dir=folder.resolve().parent) as name:
        scratch = Path(name)
        _download(scratch / "sets.tar")
        with tarfile.open(scratch / "sets.tar") as archive:
            archive.extractall(scratch, filter="data")
        for unpacked in list((scratch / "benchmark").iterdir()):
            unpacked.rename(folder / unpacked.name)


def _download(path: Path) -> None:
    print(f"Downloading {URL}")
    try:
        with (
            urllib.request.urlopen(URL, timeout=_SECONDS_TO_ANSWER) as reply,
            tqdm.wrapattr(reply, "read", total=reply.length, disable=None, leave=False) as counted,
            path.open("wb") as file,
        ):
            shutil.copyfileobj(counted, file)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"cannot download {URL}: {error}") from None
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "md5").hexdigest()
    require(found == MD5, f"{URL} has the checksum {found}, not {MD5}; nothing was kept")
