"""The site's secrets. They live in one file, outside the database and its backups."""

import secrets
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from heatprint.errors import BadInput, HeatprintError
from heatprint.support.disk import write_private
from heatprint.support.packing import Format
from heatprint.support.sealing import BrokenSeal, new_secret, seal, unseal

MIN_PASSPHRASE = 12


def new_id() -> str:
    return secrets.token_hex(8)


class Keys(msgspec.Struct, frozen=True):
    link: bytes  # what terminals know the host by
    signing: bytes  # of tombstones
    audit: bytes  # of the audit chain
    storage: dict[str, bytes]  # by id: the one in use, and earlier ones that open old backups

    @classmethod
    def new(cls) -> "Keys":
        return cls(new_secret(), new_secret(), new_secret(), {new_id(): new_secret()})

    @classmethod
    def load(cls, path: Path) -> "Keys":
        if not path.exists():
            raise HeatprintError(
                f"there is no key file at {path}: run `heatprint host keys restore`, "
                "or `init` for a new site"
            )
        return _FILE.load(path.read_bytes())

    def save(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Through any link, or the file that it points to would keep the keys that were destroyed.
        write_private(path.resolve(), _FILE.dump(self))

    @property
    def signer(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self.signing)

    def locked(self, passphrase: str) -> bytes:
        if len(passphrase) < MIN_PASSPHRASE:
            raise BadInput(f"the passphrase needs at least {MIN_PASSPHRASE} characters")
        salt = new_secret()
        return _BACKUP.dump((salt, seal(_stretch(passphrase, salt), _FILE.dump(self), "keys")))

    @classmethod
    def unlocked(cls, data: bytes, passphrase: str) -> "Keys":
        salt, sealed = _BACKUP.load(data)
        try:
            return _FILE.load(unseal(_stretch(passphrase, salt), sealed, "keys"))
        except BrokenSeal as error:
            raise BadInput("the passphrase is wrong, or the key backup is damaged") from error


_FILE = Format("host key", 1, Keys)
_BACKUP = Format("key backup", 1, tuple[bytes, bytes])


def _stretch(passphrase: str, salt: bytes) -> bytes:
    return Scrypt(salt, length=32, n=1 << 17, r=8, p=1).derive(passphrase.encode())
