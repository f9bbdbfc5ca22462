"""The audit: a keyed hash chain of all that was allowed, refused, granted and unsealed."""

from memagen.safety.audit.chain import Audit
from memagen.safety.audit.records import Record, Walk

__all__ = ["Audit", "Record", "Walk"]
