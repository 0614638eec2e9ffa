"""Unpacking a reply a piece at a time, so that its reader can stop at a limit."""

import zlib
from collections.abc import Iterable, Iterator

_PIECE_BYTES = 2**18


def inflated(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    if encoding.lower() not in ("gzip", "x-gzip", "deflate"):
        yield from chunks
        return
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # with either gzip's header or zlib's
    for chunk in chunks:
        piece = inflater.decompress(chunk, _PIECE_BYTES)
        while piece:
            yield piece
            piece = b"" if inflater.eof else inflater.decompress(inflater.unconsumed_tail, _PIECE_BYTES)
        if inflater.eof:
            return
