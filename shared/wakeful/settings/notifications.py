"""Checks the addresses in the `notify` setting."""


def is_apprise_url(url: str) -> bool:
    """Return whether Apprise knows how to send to this address. Nothing is sent."""
    from apprise import Apprise  # Imported here, because it is slow to import.

    return bool(Apprise().add(url))
