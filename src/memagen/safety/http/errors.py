"""The ways in which a guarded request fails."""

from memagen.core.errors import MemagenError


class HttpError(MemagenError):
    """No reply came. A reply with an error status is not a failure here."""


class BlockedUrlError(HttpError):
    """The URL is malformed or forbidden, and no connection was made."""


class PrivateAddressError(BlockedUrlError):
    """`entry` is what `allow_private` would have to list."""

    def __init__(self, entry: str, address: str) -> None:
        what = "is a private address" if address in entry else f"leads to the private address {address}"
        super().__init__(
            f"{entry} {what}, which tools may not reach. "
            f'To allow it, add this under [net] in config.toml: allow_private = ["{entry}"]'
        )
        self.entry = entry
