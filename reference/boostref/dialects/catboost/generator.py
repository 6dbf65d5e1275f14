"""CatBoost's random numbers: two PCG32 streams (O'Neill, 2014) that each supply 32 of 64 bits.

Departure from clause boosting.seed, whose generator in the reference is SplitMix64.
"""

import math
from collections.abc import Sequence

PCG_MULTIPLIER = 6364136223846793005
MASK_32, MASK_64 = 2**32 - 1, 2**64 - 1


class Pcg32:
    """A linear congruential generator whose output is a xorshift and a rotation of its state."""

    def __init__(self, state: int, increment: int) -> None:
        self.state, self.increment = state, increment

    def draw_bits(self) -> int:
        state = self.state = (self.state * PCG_MULTIPLIER + self.increment) & MASK_64
        bits, rotation = ((state >> 18) ^ state) >> 27 & MASK_32, state >> 59
        return (bits >> rotation | bits << (32 - rotation)) & MASK_32


class Generator:
    """The library's 64-bit generator.

    >>> Generator(0).draw_bits(), Generator(0).draw_normal()
    (12283622132691337806, 0.6337067335392765)
    >>> Generator(0).draw_permutation(range(6))
    [2, 4, 5, 0, 3, 1]
    """

    def __init__(self, seed: int) -> None:
        seed_stream = Pcg32(seed & MASK_64, increment=1)
        self.high_stream = create_stream(seed_stream)
        self.low_stream = create_stream(seed_stream)

    def draw_bits(self) -> int:
        return self.high_stream.draw_bits() << 32 | self.low_stream.draw_bits()

    def discard_draws(self, count: int) -> None:
        """Advance past `count` integers that the library draws and never uses."""
        for _ in range(count):
            self.draw_bits()

    def draw_uniform(self) -> float:
        return (self.draw_bits() >> 11) * (1 / (2**53 - 1))

    def draw_normal(self) -> float:
        """Draw by Marsaglia's polar method, and discard the second value of the pair."""
        while True:
            x, y = 2 * self.draw_uniform() - 1, 2 * self.draw_uniform() - 1
            squared_radius = x * x + y * y
            if 0 < squared_radius <= 1:
                return x * math.sqrt(-2 * math.log(squared_radius) / squared_radius)

    def draw_permutation(self, items: Sequence[int]) -> list[int]:
        order = list(items)
        for index in range(1, len(order)):
            swap_index = self.draw_bits() % (index + 1)
            order[index], order[swap_index] = order[swap_index], order[index]
        return order


def create_stream(seed_stream: Pcg32) -> Pcg32:
    state = seed_stream.draw_bits() + (seed_stream.draw_bits() << 32)
    return Pcg32(state, increment=2 * seed_stream.draw_bits() + 1)


def create_task_generator(seed: int) -> Generator:
    """Return the generator that the library passes to one parallel task."""
    rng = Generator(seed)
    rng.discard_draws(10)
    return rng
