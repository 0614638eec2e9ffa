from tenants.clients.errors import ServiceError, TryLater
from tenants.keys.encryption import CannotDecrypt


def as_service_error(error: Exception) -> ServiceError:
    """Make any failure one that can be stored and tried again. A surprise may quote anything, so its text is not."""
    if isinstance(error, ServiceError):
        return error
    return TryLater(
        str(error) if isinstance(error, CannotDecrypt) else f"Unexpected {type(error).__name__}; see the log."
    )
