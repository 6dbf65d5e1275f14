"""The Mutant type, and the algorithm groups that catalogue entries name."""

from dataclasses import dataclass
from typing import Any

from boostcheck.diagnosis.patching import SourcePatch


@dataclass(frozen=True)
class Mutant:
    """A known implementation error, as patches of the reference.

    Attributes:
        clause: The id of the clause that the mutant violates.
        name: What is incorrect, phrased to follow "likely cause:".
        algorithms: The functions in which the suite must detect the mutant.
        patches: The source patches, applied in order.
        shown_by: The output that reveals the mutant, if predictions cannot.
    """

    clause: str
    name: str
    algorithms: tuple[str, ...]
    patches: tuple[SourcePatch, ...]
    shown_by: str = ""


def make_mutant(
    clause: str, name: str, algorithms: tuple[str, ...], *patches: SourcePatch, **options: Any
) -> Mutant:
    """Declare a catalogue entry. The parameters are the attributes of `Mutant`."""
    return Mutant(clause, name, algorithms, patches, **options)
