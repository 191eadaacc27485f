"""Checkpoint files of any size as a stream of small messages."""

from collections.abc import AsyncIterator, Iterator

from demar_proto.wire.coordinator_pb2 import Piece

_PIECE_BYTES = 1 << 20


def cut_file(epoch: int, name: str, data: bytes) -> Iterator[Piece]:
    for start in range(0, len(data), _PIECE_BYTES):
        yield Piece(epoch=epoch, name=name, data=data[start : start + _PIECE_BYTES])


async def join_files(pieces: AsyncIterator[Piece]) -> AsyncIterator[tuple[Piece, bytes]]:
    """Each file's last piece with all its data, then the commit. A file that is cut off never appears."""
    held: list[Piece] = []
    async for piece in pieces:
        if held and piece.name != held[0].name:
            yield held[-1], b"".join(part.data for part in held)
            held = []
        held.append(piece)
        if piece.HasField("commit"):
            yield piece, b""
