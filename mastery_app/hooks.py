"""How answers reach us from a host: its own signals and models, or the signal that we offer."""


def connect() -> None:
    raise NotImplementedError
