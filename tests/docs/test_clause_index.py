"""The clause index parses docstrings exactly, and rejects duplicate or malformed clauses."""

import pytest

from boostcheck.clauses import ClauseError, read_clauses

SOURCE = '''
class Model:
    def predict(self, x):
        """Predict.

        Clause tree.first: a rule
        on two lines.
        Clause tree.second: another.

        Not part of either.
        """
        return x


def compute_loss():
    """Clause loss.third: one line."""
'''


def test_clause_has_text_location_and_code(tmp_path):
    (tmp_path / "trees").mkdir()
    (tmp_path / "trees" / "model.py").write_text(SOURCE)
    index = read_clauses(tmp_path)
    assert {name: clause.text for name, clause in index.items()} == {
        "tree.first": "a rule on two lines.",
        "tree.second": "another.",
        "loss.third": "one line.",
    }
    first = index["tree.first"]
    assert (first.section, first.function) == ("tree", "Model.predict")
    assert first.location == "reference/boostref/trees/model.py:6"
    assert first.code == "def predict(self, x):\n    return x"


@pytest.mark.parametrize(
    ("invalid_source", "message"),
    [
        (
            'def fit_tree():\n    """Clause tree.first: again."""',
            r"twice: at \S+a.py:6 and at \S+b.py:2",
        ),
        ('def fit_tree():\n    """Clause Tree_First: odd."""', "id 'Tree_First' does not match"),
        ('"""A module.\n\nClause tree.lost: here.\n"""', "b.py:3: a clause must be in a function"),
    ],
)
def test_duplicate_or_malformed_clause_raises_error(tmp_path, invalid_source, message):
    (tmp_path / "a.py").write_text(SOURCE)
    (tmp_path / "b.py").write_text(invalid_source)
    with pytest.raises(ClauseError, match=message):
        read_clauses(tmp_path)
