"""Reading all that is meant to be passed on, as a determined receiver would."""

import base64
import gzip
import html
import io
import json
import re
from urllib.parse import unquote

import pypdf
from PIL import Image

PAGES = ("report.html", "brief.pdf", "explore.html", "summary.json")
PSEUDONYM = re.compile(r"(?:person|photo|group|value) [A-Z2-7]{8}")
EMBEDDED = re.compile(rb"(?:;base64,|(?=H4sI))([A-Za-z0-9+/=]+)")
"""A data address, or anything compressed with gzip, in Base64."""


def files(results):
    """Return the pages, and every file in a folder named `tables` or `figures`."""
    inside = (file for file in results.rglob("*") if file.is_file())
    exhibits = [file for file in inside if {"tables", "figures"} & {*file.parent.parts[-1:]}]
    return [*(results / name for name in PAGES), *exhibits]


def texts(content):
    """Yield a file's text in every form that it may have, and that of each file inside it."""
    if content.startswith(b"%PDF"):
        pdf = pypdf.PdfReader(io.BytesIO(content))
        yield str(pdf.metadata) + str(pdf.xmp_metadata and pdf.xmp_metadata.stream.get_data())
        for page in pdf.pages:
            yield page.extract_text() + str(page.get("/Annots"))
    elif content.startswith(b"\x1f\x8b"):
        yield from texts(gzip.decompress(content))
    elif content.startswith((b"\x89PNG", b"\xff\xd8")):
        picture = Image.open(io.BytesIO(content))
        picture.load()
        yield f"{picture.info} {'A PHOTOGRAPH' * (picture.format == 'JPEG')}"
    else:
        text = EMBEDDED.sub(b"", content).decode(errors="replace")
        yield unquote(html.unescape(text))
        yield re.sub(r"\\u[0-9a-f]{4}", lambda found: json.loads(f'"{found[0]}"'), text)
        for embedded in EMBEDDED.findall(content):
            yield from texts(base64.b64decode(embedded))


def plain(text):
    """Keep letters and digits alone, so that no escape, line break or kerning hides a name."""
    return re.sub(r"[\W_]+", "", text.casefold())


def leaks(paths, secrets):
    """Return the secrets that each file, or its name, holds."""
    wanted = {plain(secret): secret for secret in secrets}
    found = {}
    for path in paths:
        text = plain(" ".join([path.name, *texts(path.read_bytes())]))
        if held := {secret for key, secret in wanted.items() if key in text}:
            found[path] = held
    return found
