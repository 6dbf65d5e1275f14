"""Convert a model pickled by release 0.1.0: `python -m boostref.migrate OLD.pickle NEW.json`.

The class, module and field names in this package are those of that release. They are data, and
must not follow a rename in the rest of boostref.
"""
