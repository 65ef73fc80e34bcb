"""The server's key, its file and its fingerprint, and the proof of a player's identity.

The file is one unencrypted PKCS #8 private key in PEM. The certificate is made anew at each
start, so the fingerprint covers the public key alone.
"""

import datetime
import hashlib
import hmac
import os
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.asymmetric.types import PublicKeyTypes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from .._errors import NetworkError

PrivateKey = ec.EllipticCurvePrivateKey
PublicKey = ec.EllipticCurvePublicKey

# Our own extension of a certificate. The arc 2.999 is for examples, so no standard uses it.
_VOUCHER = x509.ObjectIdentifier("2.999.7777")


def load_key(file: str | os.PathLike[str] | None) -> PrivateKey:
    """The key in `file`, which is created if missing. With no file, a key for this run only."""
    key = ec.generate_private_key(ec.SECP256R1())
    if file is None:
        return key
    path = Path(file).expanduser()
    try:
        if path.exists():
            return _parse(path.read_bytes(), path)
        text = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        _create(path, text)
    except OSError as error:
        raise NetworkError(
            f"Cannot use the key file {path}: {error.strerror}.", kind="cannot_host"
        ) from None
    return key


def _create(path: Path, text: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as output:
            output.write(text)
    except OSError:
        path.unlink()  # Half a key would stop every later start.
        raise


def _parse(data: bytes, path: Path) -> PrivateKey:
    # Editors and shells add byte order marks, indents and other line ends, or save as UTF-16.
    wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    lines = data.decode("utf-16" if wide else "utf-8-sig", "replace").splitlines()
    text = "\n".join(line.strip() for line in lines if line.strip())
    try:
        key = serialization.load_pem_private_key(text.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name != "secp256r1":
        raise NetworkError(
            f"{path} is not a server key (an unencrypted P-256 key in PEM). It was left as it is. "
            "Restore it, or name a file that does not exist to get a new key.",
            kind="cannot_host",
        )
    return key


def key_from(secret: bytes) -> PrivateKey:
    """Any number with one bit less than the curve's order is a key, but for 0."""
    number = int.from_bytes(hmac.digest(secret, b"match key", "sha256"), "big") >> 1
    return ec.derive_private_key(number or 1, ec.SECP256R1())


def derive_secret(key: PrivateKey, salt: bytes) -> bytes:
    material = key.private_numbers().private_value.to_bytes(32, "big")
    return HKDF(hashes.SHA256(), 32, salt, b"arcade_netsync: a match's secret").derive(material)


def voucher_text(fingerprint: str) -> bytes:
    """What a match's key signs, to vouch for a server's."""
    return b"arcade_netsync: this server may host the match " + fingerprint.encode()


def vouching_fingerprint(certificate: x509.Certificate) -> str | None:
    """That of the key which has vouched for the certificate's, if any has."""
    try:
        voucher = certificate.extensions.get_extension_for_oid(_VOUCHER).value.public_bytes()
    except (
        ValueError,
        x509.ExtensionNotFound,
        x509.DuplicateExtension,
        x509.UnsupportedGeneralNameType,
    ):
        return None
    text = voucher_text(fingerprint_of(certificate.public_key()))
    key = signer(voucher[:33], voucher[33:], text)
    return None if key is None else fingerprint_of(key)


def certify(key: PrivateKey, voucher: bytes = b"") -> x509.Certificate:
    """A self-signed wrapper for the key. Clients look at neither its name nor its dates.

    `voucher` is another key's `public_bytes`, and its signature of this one's `voucher_text`.
    """
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "netsync")])
    start = datetime.datetime(2020, 1, 1)
    end = start.replace(year=2049)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    if voucher:
        builder = builder.add_extension(x509.UnrecognizedExtension(_VOUCHER, voucher), False)
    return builder.sign(key, hashes.SHA256())


def fingerprint_of(public_key: PublicKeyTypes) -> str:
    encoded = public_key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return hashlib.sha256(encoded).hexdigest()


def public_bytes(key: PrivateKey) -> bytes:
    """The public half in 33 bytes."""
    return key.public_key().public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint
    )


def sign(key: PrivateKey, text: bytes) -> bytes:
    return key.sign(text, ec.ECDSA(hashes.SHA256()))


def signer(public: bytes, signature: bytes, text: bytes) -> PublicKey | None:
    """The key that `public_bytes` wrote, if it did sign `text`."""
    try:
        key = PublicKey.from_encoded_point(ec.SECP256R1(), public)
        key.verify(signature, text, ec.ECDSA(hashes.SHA256()))
    except (ValueError, InvalidSignature):
        return None
    return key


def proof_of(secret: bytes, text: bytes) -> bytes:
    """The public half of the Ed25519 key that a player's secret seeds, and its signature."""
    key = ed25519.Ed25519PrivateKey.from_private_bytes(secret)
    return key.public_key().public_bytes_raw() + key.sign(text)


def prover(proof: bytes, text: bytes) -> str | None:
    """The identity of whoever made that proof, if it is one of `text`."""
    public, signature = proof[:32], proof[32:]
    try:
        ed25519.Ed25519PublicKey.from_public_bytes(public).verify(signature, text)
    except (ValueError, InvalidSignature):
        return None
    return identity_in(proof)


def identity_in(proof: bytes) -> str:
    return hashlib.sha256(proof[:32]).hexdigest()[:32]
