"""Images for heirs. Each is compressed against the one before, so only what has changed costs."""

from .._errors import Malformed
from .._limits import MAX_SAVE_BYTES

# Higher levels save a tenth of the bytes, and take several times as long.
_LEVEL = 3
# Powers of two: the least and the most bytes over which Zstandard may look back.
_SHORTEST_WINDOW, _LONGEST_WINDOW = 10, 30


def compress(image: bytes, last: bytes) -> bytes:
    import zstandard

    # A record's former self lies a whole image back, and the usual window and tables are smaller.
    window = min(max((len(image) + len(last)).bit_length(), _SHORTEST_WINDOW), _LONGEST_WINDOW)
    parameters = zstandard.ZstdCompressionParameters.from_level(
        _LEVEL, window_log=window, hash_log=min(window, 22), write_checksum=True
    )
    known = zstandard.ZstdCompressionDict(last, zstandard.DICT_TYPE_RAWCONTENT) if last else None
    return zstandard.ZstdCompressor(dict_data=known, compression_params=parameters).compress(image)


def decompress(delta: bytes, last: bytes) -> bytes:
    import zstandard

    known = zstandard.ZstdCompressionDict(last, zstandard.DICT_TYPE_RAWCONTENT) if last else None
    try:
        if not 0 < zstandard.frame_content_size(delta) <= MAX_SAVE_BYTES:
            raise Malformed("an image that is too large")
        return zstandard.ZstdDecompressor(dict_data=known).decompress(delta)
    except zstandard.ZstdError as error:
        raise Malformed("a damaged image") from error
