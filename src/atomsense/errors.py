"""The error that users see as a message, without a traceback."""


class InputError(Exception):
    """A file, setting or argument cannot be used. The message names the place and the cause."""


class NoModel(InputError):
    """There is no registry, or nothing has been registered in it yet."""
