"""Finding a network's weights: the user's folder first, then the maker's address."""

import bz2
import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import IO

import pooch

from evenface.errors import InputError
from evenface.faces.memory import out_of_memory
from evenface.faces.records import Weights
from evenface.util.files import replacing, sha256

log = logging.getLogger(__name__)
RETRIES = 2


def locate(weights: Weights, weights_dir: Path, prefer_packaged: bool = False) -> Path:
    """Return the checked weights file, downloading it into `weights_dir`/downloads if need be."""
    local_file = weights.local_file(weights_dir)
    if local_file.is_dir():
        raise InputError(f"{local_file} is a folder. {_how_to_get(weights, local_file)}")
    if local_file.exists():
        return _checked(local_file, weights)
    if weights.hub:
        return _checked(_from_hub(weights, weights.hub, weights_dir), weights)
    packaged = packaged_copy(weights)
    if packaged and prefer_packaged:
        return packaged
    downloaded = weights_dir / "downloads" / weights.file
    if weights.urls and not _fault(downloaded, weights):
        return downloaded
    failures = []
    for url in weights.urls:
        try:
            _download(url, downloaded, weights)
        except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
            log.warning("Could not download %s: %s", url, error)
            failures.append(str(error) if isinstance(error, InputError) else type(error).__name__)
        else:
            return downloaded
    if packaged:
        log.warning("Using %s, which has the maker's checksum.", packaged)
        with replacing(downloaded) as scratch:
            shutil.copyfile(packaged, scratch)
        return downloaded
    tried = f", and downloading it failed ({', '.join(failures)})" if failures else ""
    raise InputError(f"{local_file} does not exist{tried}. {_how_to_get(weights, local_file)}")


@contextmanager
def reading(weights: Weights, file: Path, kind: str) -> Iterator[None]:
    """Turn a library's failure to read `file` as `kind` into a message with the remedy."""
    try:
        yield
    except Exception as error:  # torch and ONNX Runtime raise many kinds on damaged files
        if isinstance(error, MemoryError | InputError) or out_of_memory(error):
            raise
        # Only the start of the cause: torch goes on to advise loading with no restriction.
        cause = str(error).strip().split("\n")[0].split(". ")[0][:300] or type(error).__name__
        raise InputError(
            f"{file} is damaged or is not {kind} ({cause}). {_how_to_get(weights, file)}"
        ) from error


def _fault(file: Path, weights: Weights) -> str | None:
    """Return why a file cannot be these weights, if it cannot."""
    if not file.is_file():
        return "it does not exist"
    if weights.sha256:
        return None if sha256(file) == weights.sha256 else f"its SHA-256 is not {weights.sha256}"
    with file.open("rb") as content:  # every format of weights starts with some control bytes
        binary = re.search(rb"[\x00-\x08]", content.read(1024))
    return None if binary else "it is empty or holds text, such as a web page"


def _checked(file: Path, weights: Weights) -> Path:
    if fault := _fault(file, weights):
        raise InputError(
            f"{file} is damaged or is another file: {fault}. {_how_to_get(weights, file)}"
        )
    return file


def packaged_copy(weights: Weights) -> Path | None:
    """Return the copy in an installed package, if there is one with the right checksum."""
    spec = find_spec(weights.packaged[0]) if weights.packaged else None
    if not (weights.packaged and spec and spec.origin):
        return None
    file = Path(spec.origin).parent / weights.packaged[1]
    return None if _fault(file, weights) else file


def _download(url: str, target: Path, weights: Weights) -> None:
    with replacing(target) as scratch, tempfile.TemporaryDirectory(dir=target.parent) as folder:
        name, downloader = "received", pooch.HTTPDownloader(progressbar=True, timeout=30)
        source = pooch.Pooch(folder, "", {name: None}, {name: url}, retry_if_failed=RETRIES)
        with (
            Path(source.fetch(name, downloader=downloader)).open("rb") as received,
            scratch.open("wb") as file,
        ):
            shutil.copyfileobj(_unpacked(received, url, weights.member), file)
        if fault := _fault(scratch, weights):
            raise InputError(fault)


def _unpacked(received: IO[bytes], url: str, member: str | None) -> IO[bytes] | bz2.BZ2File:
    if member is None:
        return bz2.BZ2File(received) if url.endswith(".bz2") else received
    archive = zipfile.ZipFile(received)
    for name in archive.namelist():
        if PurePosixPath(name).name == member:
            return archive.open(name)
    raise InputError(f"it holds no {member}")


def _from_hub(weights: Weights, hub: tuple[str, str, str], weights_dir: Path) -> Path:
    """Return the file. Once it is here the hub is not asked again, so a study keeps its model."""
    from huggingface_hub import hf_hub_download

    repository, revision, name = hub
    cache = weights_dir / "downloads" / "hub"
    fetch = partial(hf_hub_download, repository, name, revision=revision, cache_dir=cache)
    try:
        with suppress(FileNotFoundError):
            return Path(fetch(local_files_only=True))
        return Path(fetch())
    except Exception as error:  # the hub's own errors and its HTTP client's share no base
        raise InputError(
            f"Hugging Face did not give {name} of {repository} ({type(error).__name__}). Check the "
            "address, and set HF_TOKEN if the repository is private. "
            f"{_how_to_get(weights, weights.local_file(weights_dir))}"
        ) from error


def _how_to_get(weights: Weights, place: Path) -> str:
    if weights.path is not None:
        return "Correct the model's `weights` in the config, or export the network to that file."
    if weights.hub:
        address = "https://huggingface.co/{}/blob/{}/{}".format(*weights.hub)
    else:
        address = weights.page or weights.urls[0]
    unpack = ", unpack it" if address.endswith(".bz2") else ""
    if weights.member:
        unpack = f", take out {weights.member}"
    return f"Get the weights from {address}{unpack} and save the file as {place}."
