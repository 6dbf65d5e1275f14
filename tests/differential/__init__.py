"""Cross-validation against the real libraries, live and from recorded answers."""
