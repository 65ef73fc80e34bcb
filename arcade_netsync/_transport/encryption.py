"""Chooses the form of secure connection, and imports it when the network is first used."""

from .._errors import NetworkError
from .secure import Security


def security() -> Security:
    """Raises NetworkError if the packages that it needs are missing."""
    try:
        from .dtls_security import DtlsSecurity
    except ImportError as error:
        raise NetworkError(
            f"Network play is encrypted with pyOpenSSL and cryptography, which did not load "
            f"({error}). Install them with: pip install pyOpenSSL cryptography"
        ) from error
    return DtlsSecurity()
