"""The one HTTP client that tools use, which reaches only public addresses unless the person says more."""

from memagen.safety.http.client import GuardedHttp, Reply
from memagen.safety.http.errors import BlockedUrlError, HttpError, PrivateAddressError

__all__ = ["BlockedUrlError", "GuardedHttp", "HttpError", "PrivateAddressError", "Reply"]
