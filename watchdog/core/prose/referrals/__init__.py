"""Where the failure path of a prompt tells the caller to ring a number, or to ring again."""

from watchdog.core.prose.referrals.reading import Referral, referrals

__all__ = ["Referral", "referrals"]
