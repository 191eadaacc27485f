"""64-bit BLAKE2b digests (RFC 7693) of many rows at once.

Checkpoints hold these digests, so the function cannot change. `hashlib` gives the same ones, but takes a
Python call for each row.
"""

import numpy as np

from demar_core.arrays import Array
from demar_core.compiled import compiled

_BLOCK = 128
_PARAMETERS = np.uint64(0x01010008)  # no key, and 8 bytes of digest
_START = np.array(
    [
        *(0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1),
        *(0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179),
    ],
    np.uint64,
)
_ORDERS = np.array(
    [
        [int(digit, 16) for digit in order]
        for order in (
            *("0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8"),
            *("905724afe1bc683d", "2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a"),
            *("6fe9b308c2d714a5", "a2847615fb9e3cd0", "0123456789abcdef", "ea489fd61c02b753"),
        )
    ]
)
"""In which each round takes the 16 words of a block."""


def digests(rows: Array) -> Array:
    """[L] uint64, of the bytes of `rows` [L, ·]."""
    data = np.ascontiguousarray(rows).view(np.uint8)
    size = data.shape[1]
    padded = np.zeros((len(data), size + -size % _BLOCK), np.uint8)
    padded[:, :size] = data
    words = padded.view(np.uint64).T.copy()  # rows go last, so that each step vectorises over them
    chain = _START[:, None].repeat(len(data), 1)
    chain[0] ^= _PARAMETERS
    for end in range(_BLOCK, size + _BLOCK, _BLOCK):
        work = np.concatenate([chain, np.broadcast_to(_START[:, None], chain.shape)])
        work[12] ^= np.uint64(min(end, size))
        if end >= size:
            work[14] = ~work[14]
        _scramble(work, words[end // 8 - 16 : end // 8], _ORDERS)
        chain ^= work[:8] ^ work[8:]
    return chain[0]


@compiled(inline="always")
def _rotated(word: np.uint64, bits: int) -> np.uint64:
    return (word >> np.uint64(bits)) | (word << np.uint64(64 - bits))


@compiled()
def _scramble(work: Array, words: Array, orders: Array) -> None:
    """The twelve rounds, on `work` and `words` [16, L]. Each mixes four columns, then four diagonals."""
    for order in orders:
        for step in range(8):
            slant = step // 4
            first, second = work[step % 4], work[4 + (step + slant) % 4]
            third, fourth = work[8 + (step + 2 * slant) % 4], work[12 + (step + 3 * slant) % 4]
            x, y = words[order[2 * step]], words[order[2 * step + 1]]
            for row in range(len(x)):
                a = first[row] + second[row] + x[row]
                d = _rotated(fourth[row] ^ a, 32)
                c = third[row] + d
                b = _rotated(second[row] ^ c, 24)
                a += b + y[row]
                d = _rotated(d ^ a, 16)
                c += d
                first[row], second[row], third[row], fourth[row] = a, _rotated(b ^ c, 63), c, d
