"""The JSON-lines protocol between the suite and an implementation; see docs/protocol.md."""
