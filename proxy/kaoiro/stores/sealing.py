"""Encrypts records, because hashed shingles of short words could be guessed back into text."""

import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_VERSION = b"\x01"
_NONCE_BYTES = 12
HEADER_BYTES = len(_VERSION) + _NONCE_BYTES


class Seal:
    """A sealed record is a version byte, a nonce, then AES-GCM text bound to the record's key."""

    def __init__(self, secret: str) -> None:
        self._cipher = AESGCM(hmac.digest(secret.encode(), b"kaoiro store", "sha256"))

    def close(self, key: str, record: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return _VERSION + nonce + self._cipher.encrypt(nonce, record, key.encode())

    def open(self, key: str, sealed: bytes) -> bytes:
        """The record, or no bytes if a later release or another secret sealed it."""
        if not sealed.startswith(_VERSION) or len(sealed) < HEADER_BYTES:
            return b""
        try:
            return self._cipher.decrypt(sealed[1:HEADER_BYTES], sealed[HEADER_BYTES:], key.encode())
        except InvalidTag:
            return b""
