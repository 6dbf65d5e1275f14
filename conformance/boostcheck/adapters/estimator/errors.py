"""The error for a class that cannot be mapped to the contract."""


class MappingError(Exception):
    """The class cannot be checked as specified. The message names the option that resolves it."""
