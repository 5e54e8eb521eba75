"""Networks in torch, and the agents that act with them."""

from pcgrl.errors import PcgrlError


def require_torch(purpose: str) -> None:
    """Import torch, or say in one message that `purpose` needs it."""
    try:
        import torch  # noqa: F401
    except (ImportError, OSError) as error:
        raise PcgrlError(f"{purpose} needs torch, which cannot be imported here ({error}).") from None
