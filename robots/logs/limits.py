"""How much the readers take. docs/reference/diagnosis.md states the same figures."""

MAX_TEXT_BYTES = 256 * 2**20
MAX_LINES = 2_000_000
MAX_LINE_CHARACTERS = 16_384
MAX_UNPACKED_BYTES = 32 * 2**30
"""All that one recording may put into the temporary folder: unpacked files, and a bag from a pipe."""
MAX_BLOCK_BYTES = 256 * 2**20
"""One chunk or one message of a bag, unpacked."""
MAX_BAG_MESSAGES = 50_000_000
MAX_DEFINITION_CHARACTERS = 2**20
MAX_PICTURE_PIXELS = 4096 * 3072
MAX_VIDEO_FRAMES = 5_000_000


def size_text(size_bytes: int) -> str:
    return f"{size_bytes / 2**30:g} GiB" if size_bytes >= 2**30 else f"{size_bytes / 2**20:g} MiB"
