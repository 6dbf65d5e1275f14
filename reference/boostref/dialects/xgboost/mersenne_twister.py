"""The 32-bit Mersenne Twister (Matsumoto and Nishimura, 1998), and the GNU C++ shuffle on it."""

from collections.abc import Sequence

WORD_MODULUS = 2**32
STATE_SIZE = 624


class MersenneTwister:
    """MT19937, XGBoost's counterpart of the reference's `Generator`.

    >>> MersenneTwister(5489).draw_bits()
    3499211612
    """

    def __init__(self, seed: int) -> None:
        self.state = [seed % WORD_MODULUS]
        for index in range(1, STATE_SIZE):
            previous = self.state[-1]
            self.state.append((1812433253 * (previous ^ (previous >> 30)) + index) % WORD_MODULUS)
        self.next_index = 0

    def draw_bits(self) -> int:
        """Regenerate the next word of the state, and temper it into 32 random bits."""
        state, index = self.state, self.next_index
        self.next_index = (index + 1) % STATE_SIZE
        joined = (state[index] & 0x80000000) | (state[self.next_index] & 0x7FFFFFFF)
        word = state[(index + 397) % STATE_SIZE] ^ (joined >> 1) ^ (0x9908B0DF if joined % 2 else 0)
        state[index] = word
        word ^= word >> 11
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        return word ^ (word >> 18)

    def draw_uniform(self) -> float:
        """Draw from [0, 1), the low word first."""
        return (self.draw_bits() + self.draw_bits() * WORD_MODULUS) / WORD_MODULUS**2

    def draw_index(self, count: int) -> int:
        """Draw one of 0 .. count - 1 by scaling a word, and reject the words that would bias it."""
        while True:
            index, remainder = divmod(self.draw_bits() * count, WORD_MODULUS)
            if remainder >= WORD_MODULUS % count:
                return index

    def draw_permutation(self, items: Sequence[int]) -> list[int]:
        """Swap each item with one at or before its index. Other C++ libraries draw differently."""
        result = list(items)
        for index, swap_index in enumerate(self.draw_swap_indices(len(items)), start=1):
            result[index], result[swap_index] = result[swap_index], result[index]
        return result

    def draw_swap_indices(self, item_count: int) -> list[int]:
        """Draw the swap index of items 1, 2, .... If two fit in one word, one draw gives both."""
        if item_count * item_count >= WORD_MODULUS:
            return [self.draw_index(index + 1) for index in range(1, item_count)]
        swap_indices = [self.draw_index(2)] if item_count % 2 == 0 else []
        for index in range(len(swap_indices) + 1, item_count, 2):
            swap_indices += divmod(self.draw_index((index + 1) * (index + 2)), index + 2)
        return swap_indices
