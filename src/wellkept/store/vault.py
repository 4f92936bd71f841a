"""Encryption for secrets, with a key that is kept outside the database."""

import os
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from wellkept.model.errors import Unavailable
from wellkept.system.files import create_once

if TYPE_CHECKING:
    from nacl.secret import Aead


class Vault:
    def __init__(self, key_file: Path) -> None:
        self.key_file = key_file
        self._decrypted: dict[str, str] = {}

    def seal(self, value: str) -> str:
        """Return a value encrypted. The key file is made if there is none."""
        try:
            create_once(self.key_file, urlsafe_b64encode(os.urandom(32)), mode=0o600)
            return urlsafe_b64encode(self._box().encrypt(value.encode())).decode()
        except (OSError, ValueError) as error:
            raise Unavailable(f"the key in {self.key_file} cannot be used: {error}. Restore that file.") from None

    def open(self, sealed: str) -> str | None:
        """Return a sealed value decrypted, or None if the key is missing or is another one."""
        if sealed not in self._decrypted:
            from nacl.exceptions import CryptoError

            with suppress(OSError, ValueError, CryptoError):
                self._decrypted[sealed] = self._box().decrypt(urlsafe_b64decode(sealed)).decode()
        return self._decrypted.get(sealed)

    def _box(self) -> "Aead":
        from nacl.secret import Aead

        return Aead(urlsafe_b64decode(self.key_file.read_bytes().strip()))
