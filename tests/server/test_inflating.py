import gzip
import zlib

import brotli
import pytest

from kaoiro.server.inflating import Inflater, NotInflated, zstd

TEXT = "お問い合わせありがとうございます。".encode() * 50
CODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstd.compress),
]


@pytest.mark.parametrize(("name", "compress"), CODINGS)
@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_a_body_cut_anywhere_inflates(name, compress, size):
    packed, inflater = compress(TEXT), Inflater(name, len(TEXT))
    pieces = [b"", *(packed[at : at + size] for at in range(0, len(packed), size)), b""]
    assert b"".join(map(inflater.inflate, pieces)) == TEXT


@pytest.mark.parametrize(("name", "compress"), CODINGS)
def test_a_body_that_inflates_past_the_limit_is_given_up(name, compress):
    with pytest.raises(NotInflated, match="too_large"):
        Inflater(name, 100_000).inflate(compress(bytes(5_000_000)))


@pytest.mark.parametrize("name", ["gzip", "deflate", "br", "zstd"])
def test_a_false_encoding_is_named(name):
    with pytest.raises(NotInflated, match="encoding"):
        Inflater(name, 100_000).inflate(b"\xff\xff" + TEXT)
