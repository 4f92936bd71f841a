"""Encryption for secrets, with a key that is kept outside the database."""

from contextlib import suppress
from pathlib import Path

from wellkept.files import create_once
from wellkept.model.errors import Unavailable


class Vault:
    def __init__(self, key_file: Path) -> None:
        self.key_file = key_file
        self._opened: dict[str, str] = {}

    def seal(self, value: str) -> str:
        from cryptography.fernet import Fernet

        try:
            create_once(self.key_file, Fernet.generate_key(), mode=0o600)
            return Fernet(self.key_file.read_bytes().strip()).encrypt(value.encode()).decode()
        except (OSError, ValueError) as error:
            raise Unavailable(f"the key in {self.key_file} cannot be used: {error}. Restore that file.") from None

    def open(self, sealed: str) -> str | None:
        """None if the key is missing or is another one."""
        if sealed not in self._opened:
            from cryptography.fernet import Fernet, InvalidToken

            with suppress(OSError, ValueError, InvalidToken):
                self._opened[sealed] = Fernet(self.key_file.read_bytes().strip()).decrypt(sealed).decode()
        return self._opened.get(sealed)
