"""The errors. A message names the thing, the cause and the way out."""


class Error(Exception):
    """The base of everything that Tercet raises."""

    __module__ = "tercet"


class InputError(Error, ValueError):
    """A file, value or argument that cannot be used."""

    __module__ = "tercet"


class ShapeError(Error, ValueError):
    """Shapes that do not fit together."""

    __module__ = "tercet"


class RangeError(Error, ArithmeticError):
    """A result that its type cannot hold, or an argument outside an op's domain."""

    __module__ = "tercet"


class PeerError(Error):
    """Another party is unreachable, unknown, gone, or runs something else."""

    __module__ = "tercet"


class PolicyError(Error):
    """The caller is not allowed to do this."""

    __module__ = "tercet"


class LimitError(Error):
    """Input past a stated limit."""

    __module__ = "tercet"
