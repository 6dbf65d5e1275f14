"""Cases that span all sections: smoke tests, vectors, replay and exploration."""
