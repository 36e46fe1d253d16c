"""Bytes to text, alike for specs and tables."""

import chardet

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def decode(raw: bytes, encoding: str | None = None) -> str:
    """The text without its byte-order mark. Raises UnicodeError, or LookupError for an unknown `encoding`."""
    if encoding is None:
        # Without the padding, a last cp1252 accent would pass for UTF-8 that was cut short.
        padded = raw + b"\n\n"
        encoding = chardet.detect(padded, include_encodings=_ENCODINGS, max_bytes=len(padded))["encoding"]
    return raw.decode(encoding or "utf-8").removeprefix("\ufeff")
