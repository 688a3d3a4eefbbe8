"""What the text of a cell or of a heading says about whether it names a person."""

import re
import unicodedata
from collections.abc import Collection, Iterable

PERSONAL = """
    name names firstname lastname fullname surname nickname username login email mail address street
    account id uid uuid ssn iban ip imei person subject identity user customer client patient
    employee applicant owner holder operator agent officer clerk reviewer examiner annotator
    photographer by birthday birthdate dob comment comments note notes remark remarks
"""
"""Last words of headings whose values are people's, however many others share them."""
CATEGORIES = """
    group cohort race ethnicity ethnic sex gender age skin tone country nationality region continent
    language glasses eyewear mask beard hair makeup headwear pose expression light lighting
    illumination quality camera device sensor scanner model os platform browser channel site
    document doc role type kind class category segment tier band version year month status
"""
"""Words of headings whose values are categories."""
NUMBERINGS = "id uid uuid number no nr serial"

_IDENTIFIER = re.compile(
    r"@[^\W\d]|://|^~?/\w|\\\w"  # an e-mail address or a handle, a link, a path
    r"|\.(jpe?g|png|bmp|tiff?|webp|heic|pdf)\b"
    r"|\d([ ()./-]{0,2}\d){6}"  # seven digits, as a telephone or an account has
    r"|\b(?=[a-f]*\d)[0-9a-f]{12}"  # a hash or a UUID
)
_WORD = re.compile(r"[^\W_]+")
_YEAR = r"(19|20)\d\d"
_MEASURE = re.compile(
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|{_YEAR} ?[-/] ?{_YEAR}"
    r"|-?\d+\.\d+(e[-+]?\d+)?|\d+00 ?- ?\d+(00|99)|[\d.]{1,5} - [\d.]{1,5}"
)
"""Dates, decimals and ranges, which may have as many digits."""
SHORTEST_NAME = 6
"""A shorter identity, such as `Lee` or `17`, may be part of a value by chance."""


def is_personal_heading(heading: str) -> bool:
    """Tell whether a column is by its heading one of names, accounts or free text."""
    words = _heading_words(heading)
    if len(words) > 1 and is_numbering(heading):  # `kiosk_id` is not, and `user_id` is
        words.pop()
    return _has(words[-1:], PERSONAL) and not is_category_heading(" ".join(words))


def is_category_heading(heading: str) -> bool:
    """Tell whether it is one of categories: `camera_name` is, and `camera_operator` is not."""
    words = _heading_words(heading.removesuffix("name"))
    return _has(words, CATEGORIES) and not _has(words[-1:], f"{PERSONAL} {NUMBERINGS}")


def is_numbering(heading: str) -> bool:
    """Tell whether a column's numbers are by its heading labels, and not measurements."""
    return _has(_heading_words(heading)[-1:], NUMBERINGS)


def is_identifier(value: str) -> bool:
    """Tell whether a value holds an address, a path or a long number."""
    whole = re.sub(r"\.0+$", "", value.casefold())  # a spreadsheet's way to write an integer
    return bool(_IDENTIFIER.search(whole)) and not _MEASURE.fullmatch(whole)


def is_like_a_name(value: str) -> bool:
    """Tell whether a value is written as `Ada Quill` is. So is `New Zealand`."""
    return sum(word.istitle() for word in re.findall(r"[^\W\d_]+", value)) > 1


def letters(names: Iterable[str]) -> set[str]:
    """Return the names without their case, accents, spaces and punctuation."""
    text = _folded("\0".join(names))
    marks = dict.fromkeys(ord(mark) for mark in set(text) - {"\0"} if not mark.isalnum())
    return set(text.translate(marks).split("\0"))


def holds_a_name(value: str, names: Collection[str]) -> bool:
    """Tell whether a value is one of the `letters` of `names`, or has one among its words."""
    words = _words(value)
    if (whole := "".join(words)) and whole in names and not whole.isdigit():
        return True
    runs = (words[start:stop] for stop in range(len(words) + 1) for start in range(stop))
    parts = ("".join(order) for run in runs for order in (run, run[::-1]))
    return any(len(part) >= SHORTEST_NAME and part in names for part in parts)


def _heading_words(heading: str) -> list[str]:
    return _words(re.sub(r"\d", " ", heading))


def _has(words: list[str], vocabulary: str) -> bool:
    return not {*words}.isdisjoint(vocabulary.split())


def _words(text: str) -> list[str]:
    return _WORD.findall(_folded(text))


def _folded(text: str) -> str:
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return text.casefold()
